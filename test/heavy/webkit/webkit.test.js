import { describe } from 'node:test';
import { sandboxSuite } from '../../fixtures/view/sandbox-suite.js';
import { launchWebKit } from './driver.js';
import { mainPathSuite } from './main-path.js';

describe('the main path', () => mainPathSuite(launchWebKit));
describe('the sandbox', () => sandboxSuite(launchWebKit, { isWebKit: true }));
