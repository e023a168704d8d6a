import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
const USUAL_PLACES = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
];

export function findChrome() {
  const { CHROME_PATH, PATH = '' } = process.env;
  if (CHROME_PATH) {
    if (existsSync(CHROME_PATH)) return CHROME_PATH;
    throw new Error(`CHROME_PATH is ${CHROME_PATH}, which does not exist. Correct or unset it.`);
  }
  const onPath = PATH.split(delimiter).flatMap((dir) => NAMES.map((name) => join(dir, name)));
  const found = [...onPath, ...USUAL_PLACES, chromium.executablePath()].find(existsSync);
  if (found) return found;
  throw new Error(
    'The tests need Chrome or Chromium, and none was found. Do one of these:\n' +
      '  npx playwright-core install chromium\n' +
      '  sudo apt-get install chromium\n' +
      '  set CHROME_PATH to the browser’s executable',
  );
}

/** Keeps the browser off the network. Chromium refuses to run as root with its own sandbox on. */
export const CHROME_ARGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
  '--enable-unsafe-swiftshader',
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

export const launchChrome = (args = []) =>
  chromium.launch({ executablePath: findChrome(), args: [...CHROME_ARGS, ...args] });
