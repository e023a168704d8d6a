// npm run test:agents [-- NAME…]: real agents, in Chromium, through the gateway, on a scripted model.
import { execSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { install } from '../../scripts/install.js';
import { AGENTS } from './harness/agents.js';

const here = fileURLToPath(new URL('.', import.meta.url));
const root = join(here, '../..');
const known = Object.keys(AGENTS);
const flags = process.argv.slice(2).filter((word) => word.startsWith('--'));
const named = process.argv.slice(2).filter((word) => !word.startsWith('--'));

function fail(message) {
  console.error(message);
  process.exit(1);
}

/** The command inside a network namespace that has only loopback, if this system can make one. */
function offline(command) {
  const enter = ['--net', '--map-root-user', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  if (spawnSync('unshare', [...enter, 'true']).status === 0)
    return ['unshare', ...enter, ...command];
  console.warn(
    'No network namespace could be made (it takes Linux, util-linux and iproute2), so only their ' +
      'settings keep the agents off the network.',
  );
  return command;
}

const unknown = named.find((name) => !known.includes(name));
if (unknown) fail(`There is no agent "${unknown}". Choose from: ${known.join(', ')}.`);
if (process.platform === 'win32') fail('This suite needs Linux or macOS. On Windows, use WSL.');

install(here);
if (!flags.includes('--no-build')) {
  install(root);
  execSync('npm run build', { cwd: root, stdio: 'inherit' });
}

const [program, ...args] = offline([
  process.execPath,
  '--import=tsx',
  '--test',
  '--test-reporter=spec',
  '--test-concurrency=1',
  ...flags.filter((flag) => flag !== '--no-build'),
  ...readdirSync(here).flatMap((file) => (file.endsWith('.test.js') ? join(here, file) : [])),
]);
const env = { ...process.env, AGENTS: (named.length > 0 ? named : known).join() };
process.exit(spawnSync(program, args, { cwd: root, env, stdio: 'inherit' }).status ?? 1);
