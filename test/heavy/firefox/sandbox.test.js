import puppeteer from 'puppeteer-core';
import { sandboxSuite } from '../../fixtures/view/sandbox-suite.js';

sandboxSuite(() =>
  puppeteer.launch({
    browser: 'firefox',
    executablePath: process.env.FIREFOX_PATH,
    defaultViewport: { width: 1280, height: 720 },
  }),
);
