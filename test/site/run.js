// Builds the static demo site and plays it in Chromium.
import { runSuite } from '../support/run-suite.js';

runSuite('test/site/site.test.js');
