// Installs and builds the AG-UI examples, which the tests drive in Chromium.
import { execSync } from 'node:child_process';
import { install } from '../../../scripts/install.js';

export default function () {
  for (const cwd of ['examples/ag-ui-http-agent', 'examples/copilotkit']) {
    install(cwd);
    execSync('npm run build', { cwd, stdio: ['ignore', 'ignore', 'inherit'] });
  }
  return {};
}
