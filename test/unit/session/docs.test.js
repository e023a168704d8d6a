import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

const page = readFileSync('docs/headless.md', 'utf8');
const examples = [...page.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);

test('the page on the headless client has examples, and each asserts something', () => {
  assert.ok(examples.length > 0 && examples.every((code) => code.includes('assert.')));
});

for (const [index, code] of examples.entries()) {
  test(`example ${index + 1} runs against the built package`, async () => {
    const resolved = code.replace(
      /'(acp-elements\/\w+)'/g,
      (_, name) => `'${import.meta.resolve(name)}'`,
    );
    await import(`data:text/javascript,${encodeURIComponent(resolved)}`);
  });
}
