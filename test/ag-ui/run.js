// `npm run test:ag-ui [-- --no-build]`: installs and builds the AG-UI examples, and drives them in Chromium.
import { execSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { install } from '../../scripts/install.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const build = (cwd) => {
  install(cwd);
  execSync('npm run build', { cwd, stdio: ['ignore', 'ignore', 'inherit'] });
};

if (!process.argv.includes('--no-build')) build(root);
for (const name of ['ag-ui-http-agent', 'copilotkit']) build(join(root, 'examples', name));
const files = ['examples', 'runtime', 'workspace'].map((name) => `test/ag-ui/${name}.test.js`);
const args = ['--import=tsx', '--test', '--test-reporter=spec', ...files];
process.exit(spawnSync(process.execPath, args, { cwd: root, stdio: 'inherit' }).status ?? 1);
