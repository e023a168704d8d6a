// The main path and the sandbox tests in WebKitGTK, which is Safari's engine. Linux only.
import { requireProgram } from '../../support/requirements.js';

export default function () {
  requireProgram(['WebKitWebDriver'], 'webkit2gtk-driver');
  requireProgram(['Xvfb'], 'xvfb');
  return {};
}
