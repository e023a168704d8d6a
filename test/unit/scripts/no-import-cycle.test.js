import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { noImportCycle } from '../../../scripts/no-import-cycle.js';
import { tempFolder } from '../../fixtures/gateway/harness.js';

test('a cycle is found through each kind of import, and not through a comment', () => {
  const chains = (link) => {
    const cwd = tempFolder();
    const found = [];
    writeFileSync(join(cwd, 'b.ts'), "export * from './c.js';");
    writeFileSync(join(cwd, 'c.ts'), link);
    const sourceCode = { text: "import './b.js';", getLocFromIndex: () => ({}) };
    const report = ({ data }) => found.push(data.chain);
    noImportCycle.create({ cwd, filename: join(cwd, 'a.ts'), sourceCode, report }).Program();
    return found;
  };
  for (const link of [
    "import type { A } from './a.js';",
    "export type { A } from './a.js';",
    "type A = typeof import('./a.js');",
    "const load = () => import('./a.js');",
  ]) {
    assert.deepEqual(chains(link), ['a.ts → b.ts → c.ts → a.ts'], link);
  }
  assert.deepEqual(chains("// import './a.js';\nimport './b.js';"), []);
});
