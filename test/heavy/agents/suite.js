// Real agents, in Chromium, through the gateway, on a scripted model. NAME picks agents.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { install } from '../../../scripts/install.js';
import { choose, refuse } from '../../support/requirements.js';
import { AGENTS } from './harness/agents.js';

const here = fileURLToPath(new URL('.', import.meta.url));

export default function (names) {
  const agents = choose(names, Object.keys(AGENTS));
  if (process.platform === 'win32') refuse('This suite needs Linux or macOS. On Windows, use WSL.');
  install(here);
  const files = readdirSync(here).filter((file) => file.endsWith('.test.js'));
  return { files: files.map((f) => join(here, f)), env: { AGENTS: agents.join() }, offline: true };
}
