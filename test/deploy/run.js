import { spawnSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { ensureBuild } from '../fixtures/gateway/built.js';

// Debian puts nginx where only root's PATH looks.
const env = { ...process.env, PATH: `${process.env.PATH}${delimiter}/usr/sbin` };
for (const [program, flag] of Object.entries({ nginx: '-v', openssl: 'version' })) {
  if (!spawnSync(program, [flag], { env }).error) continue;
  console.error(
    `This test needs ${program}: sudo apt-get install ${program}, or brew install ${program}.`,
  );
  process.exit(1);
}
ensureBuild();
const args = ['--test', '--test-reporter=spec', 'test/deploy/nginx.test.js'];
process.exit(spawnSync(process.execPath, args, { env, stdio: 'inherit' }).status ?? 1);
