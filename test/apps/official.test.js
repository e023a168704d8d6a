import { OFFICIAL_APPS, officialSuite } from '../fixtures/view/official-suite.js';

officialSuite(Object.keys(OFFICIAL_APPS));
