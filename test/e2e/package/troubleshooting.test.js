import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

test('each code in the troubleshooting guide is one that the source gives', () => {
  const source = readdirSync('src', { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => readFileSync(join('src', file), 'utf8'))
    .join('');
  const cells = readFileSync('docs/troubleshooting.md', 'utf8').match(/^\| `[^|]*/gm);
  const codes = cells.join().match(/(?<=`)[a-z-]+(?=`)/g);
  assert.ok(codes.length > 50);
  // The view joins these two from parts.
  const given = (code) => ['no-server', 'no-tool'].includes(code) || source.includes(`'${code}'`);
  assert.deepEqual(
    codes.filter((code) => !given(code)),
    [],
  );
});
