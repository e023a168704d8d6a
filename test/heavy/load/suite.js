// Each part starts its own gateway on loopback, and fails by its exit status.
import { choose } from '../../support/requirements.js';

export default (names) => ({
  files: choose(names, ['memory', 'hostile']).map((part) => `test/heavy/load/${part}.js`),
});
