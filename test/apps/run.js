// Runs every official example App in Chromium.
import { runSuite } from '../fixtures/view/run-suite.js';

runSuite('test/apps/official.test.js');
