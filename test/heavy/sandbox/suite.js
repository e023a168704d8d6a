// Agents under bubblewrap: a scripted one, and the real ones on a scripted model.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { install } from '../../../scripts/install.js';
import { choose, refuse, requireProgram } from '../../support/requirements.js';

const here = fileURLToPath(new URL('.', import.meta.url));

export default function (names) {
  if (process.platform !== 'linux') refuse('This suite needs Linux.');
  requireProgram(['bwrap'], 'bubblewrap');
  const known = readdirSync(here).flatMap((file) => file.match(/^.+(?=\.test\.js$)/) ?? []);
  const chosen = choose(names, known);
  if (chosen.includes('real-agents')) install(join(here, '../agents'));
  return { files: chosen.map((name) => join(here, `${name}.test.js`)), offline: true };
}
