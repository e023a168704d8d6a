import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

const source = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => readFileSync(join('src', file), 'utf8'))
  .join('');
const documented = readFileSync('docs/troubleshooting.md', 'utf8')
  .match(/^\| `[^|]*/gm)
  .join()
  .match(/(?<=`)[a-z-]+(?=`)/g);

/** A `code` field, or the first text that goes to a function that makes problems. */
const CODE = /(?:\bcode: |\b(?:\w*[pP]roblem|failure|about)\(\s*(?:[\w.]+,\s*)?)'([a-z-]+)'/g;

test('each code that the source gives has a row in the troubleshooting guide', () => {
  const codes = new Set(Array.from(source.matchAll(CODE), ([, code]) => code));
  // That one is Zod's.
  codes.delete('custom');
  assert.ok(codes.size > 100);
  assert.deepEqual(
    [...codes].filter((code) => !documented.includes(code)),
    [],
  );
});

test('each code in the troubleshooting guide is one that the source gives', () => {
  // The view joins these two from parts.
  const given = (code) => ['no-server', 'no-tool'].includes(code) || source.includes(`'${code}'`);
  assert.deepEqual(
    documented.filter((code) => !given(code)),
    [],
  );
});
