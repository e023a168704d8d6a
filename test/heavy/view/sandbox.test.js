import { sandboxSuite } from '../../fixtures/view/sandbox-suite.js';
import { launchChrome } from '../../support/chrome.js';

sandboxSuite(launchChrome);
