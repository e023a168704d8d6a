// Runs every official example App in Chromium.
import { runSuite } from '../support/run-suite.js';

runSuite('test/apps/official.test.js');
