// Builds version 0.1.0 from this repository's history, unless RELEASE_DIR names a build of it.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { install } from '../../../scripts/install.js';

const COMMIT = '38dd664';
const here = fileURLToPath(new URL('.', import.meta.url));

export default function () {
  const folder = process.env.RELEASE_DIR ?? join(here, '.cache');
  if (!existsSync(join(folder, 'dist/lib/gateway.js'))) {
    mkdirSync(folder, { recursive: true });
    const input = execFileSync('git', ['archive', COMMIT], { maxBuffer: Infinity });
    execFileSync('tar', ['-x'], { cwd: folder, input });
    install(folder);
    execFileSync('npm', ['run', 'build'], { cwd: folder, stdio: 'inherit' });
  }
  return { env: { RELEASE_DIR: folder } };
}
