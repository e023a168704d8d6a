// `npm run test:SUITE [-- --no-build] [NODE_TEST_FLAG…] [NAME…]`: runs one folder of test/heavy.
// The folder's `*.test.js` files run one at a time, and NAME picks among them. A `suite.js` there
// can change that: its default export gets the names, and returns `{ files, env, offline }`.
import { execSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { install } from '../../scripts/install.js';
import { choose } from '../support/requirements.js';

/** The command inside a network namespace that has only loopback, if this system can make one. */
function withoutNetwork(command) {
  const enter = ['--net', '--map-root-user', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  if (spawnSync('unshare', [...enter, 'true']).status === 0)
    return ['unshare', ...enter, ...command];
  console.warn(
    'No network namespace could be made (it takes Linux, util-linux and iproute2), so only their ' +
      'settings keep the programs off the network.',
  );
  return command;
}

function testFiles(folder, names) {
  const known = readdirSync(folder).flatMap((file) => file.match(/^.+(?=\.test\.js$)/) ?? []);
  return choose(names, known).map((name) => join(folder, `${name}.test.js`));
}

const [suite, ...words] = process.argv.slice(2);
const flags = words.filter((word) => word.startsWith('--') && word !== '--no-build');
const names = words.filter((word) => !word.startsWith('--'));
const folder = fileURLToPath(new URL(suite, import.meta.url));

if (!words.includes('--no-build')) {
  install(process.cwd());
  execSync('npm run build', { stdio: 'inherit' });
}
const setup = join(folder, 'suite.js');
const plan = existsSync(setup) ? await (await import(pathToFileURL(setup))).default(names) : {};
const command = [
  process.execPath,
  ...['--import=tsx', '--test', '--test-reporter=spec', '--test-concurrency=1', ...flags],
  ...(plan.files ?? testFiles(folder, names)),
];
const [program, ...args] = plan.offline ? withoutNetwork(command) : command;
const env = { ...process.env, ...plan.env };
process.exit(spawnSync(program, args, { env, stdio: 'inherit' }).status ?? 1);
