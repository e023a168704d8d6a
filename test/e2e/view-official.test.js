import { officialSuite } from '../fixtures/view/official-suite.js';

// `npm run test:apps` runs all of them.
officialSuite(['basic-vue', 'budget-allocator']);
