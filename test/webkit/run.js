// Runs the main path and the sandbox tests in WebKitGTK, which is Safari's engine.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { runSuite } from '../support/run-suite.js';

const folders = (process.env.PATH ?? '').split(delimiter);
for (const program of ['WebKitWebDriver', 'Xvfb']) {
  if (folders.some((folder) => existsSync(join(folder, program)))) continue;
  console.error(
    `${program} is not on the PATH. This suite runs on Linux, and needs:\n` +
      '  sudo apt-get install webkit2gtk-driver xvfb',
  );
  process.exit(1);
}
runSuite('test/webkit/webkit.test.js');
