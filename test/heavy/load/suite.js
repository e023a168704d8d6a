// Each part starts its own gateway on loopback, and fails by its exit status.
import { choose } from '../../support/requirements.js';

const PARTS = {
  heap: 'small-heap.test.js',
  large: 'large-messages.test.js',
  kept: 'kept.test.js',
  open: 'kept-open.test.js',
  types: 'wrong-types.test.js',
  memory: 'memory.js',
  hostile: 'hostile.js',
};

export default (names) => ({
  files: choose(names, Object.keys(PARTS)).map((part) => `test/heavy/load/${PARTS[part]}`),
});
