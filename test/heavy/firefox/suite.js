// The sandbox tests in Firefox. FIREFOX_PATH names another executable.
import { requireProgram } from '../../support/requirements.js';

export default function () {
  const FIREFOX_PATH =
    process.env.FIREFOX_PATH ??
    requireProgram(['firefox', 'firefox-esr', 'firefox.exe'], 'firefox-esr', [
      '/Applications/Firefox.app/Contents/MacOS',
      'C:\\Program Files\\Mozilla Firefox',
    ]);
  return { env: { FIREFOX_PATH } };
}
