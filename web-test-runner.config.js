import { chromeLauncher } from '@web/test-runner-chrome';
import { bundle } from './test/support/bundle.js';
import { CHROME_ARGS, findChrome } from './test/support/chrome.js';

export default {
  files: 'test/browser/**/*.test.js',
  hostname: '127.0.0.1',
  // Only the page in front gets animation frames and focus.
  concurrency: 1,
  browsers: [
    chromeLauncher({ launchOptions: { executablePath: findChrome(), args: CHROME_ARGS } }),
  ],
  browserStartTimeout: 120_000,
  testsStartTimeout: 120_000,
  testsFinishTimeout: 300_000,
  testFramework: { config: { timeout: 30_000 } },
  plugins: [
    {
      name: 'bundle-tests',
      serve: ({ path }) => (path.endsWith('.test.js') ? bundle(`.${path}`) : undefined),
    },
  ],
};
