import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { analyze } from '../../../scripts/manifest/analyze.js';
import { vscodeHtml } from '../../../scripts/manifest/editors.js';
import { reference, REFERENCE } from '../../../scripts/manifest/reference.js';
import * as classes from '../../../src/entries/elements.ts';

const analysis = analyze();

test('the element reference is current', async () => {
  const current = readFileSync(REFERENCE, 'utf8') === (await reference(analysis));
  assert.ok(current, `${REFERENCE} is out of date. Run "npm run docs".`);
});

test('the manifest has each element, with exactly the attributes that it observes', () => {
  const names = analysis.elements.map(({ name }) => name);
  const exported = Object.keys(classes).filter((name) => name !== 'defineElements');
  assert.deepEqual(names.toSorted(), exported);
  for (const { name, attributes } of analysis.elements) {
    assert.deepEqual(
      attributes.map((one) => one.name).sort(),
      classes[name].observedAttributes.toSorted(),
    );
  }
});

test('editors learn an attribute’s values, in place or behind an alias', () => {
  const { attributes } = vscodeHtml(analysis).tags.find(({ name }) => name === 'acp-session');
  const values = (attribute) =>
    attributes.find(({ name }) => name === attribute).values.map(({ name }) => name);
  assert.deepEqual(values('persist'), ['tab', 'local', 'off']);
  assert.deepEqual(values('app-messages'), ['gesture', 'send', 'confirm', 'off']);
  assert.deepEqual(values('token'), []);
});
