// Runs the sandbox tests in Firefox.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { runSuite } from '../support/run-suite.js';

const { FIREFOX_PATH, PATH = '' } = process.env;
const places = [
  ...PATH.split(delimiter).flatMap((dir) => [join(dir, 'firefox'), join(dir, 'firefox-esr')]),
  '/Applications/Firefox.app/Contents/MacOS/firefox',
  'C:\\Program Files\\Mozilla Firefox\\firefox.exe',
];
const firefox = (FIREFOX_PATH ? [FIREFOX_PATH] : places).find(existsSync);
if (!firefox) {
  console.error(
    `Firefox was not found${FIREFOX_PATH ? ` at ${FIREFOX_PATH}` : ''}. Do one of these:\n` +
      '  sudo apt-get install firefox-esr\n' +
      '  set FIREFOX_PATH to the browser’s executable',
  );
  process.exit(1);
}
runSuite('test/firefox/sandbox.test.js', { FIREFOX_PATH: firefox });
