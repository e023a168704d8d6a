import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { loadConfig } from '../../../src/gateway/config/load.js';
import { tempFolder } from '../../fixtures/gateway/harness.js';
import { fuzz, mutationsOf, textOf } from '../../support/fuzz.js';

const file = join(tempFolder(), 'config.json');
const VALID = {
  agents: { a: { command: 'agent', args: ['--acp', 1], env: { A: '${UNSET:-b}' } }, b: 'codex' },
  mcpServers: { c: { command: 'server', cwd: '.' }, d: { url: 'https://a.test', headers: {} } },
  origins: ['https://a.test'],
  hosts: ['a.test'],
  cwd: '.',
  roots: ['.'],
  path: '/agent',
  limits: { maxProcesses: '4' },
  port: 0,
};
const TEXT = JSON.stringify(VALID, null, 2);

/** Resolves with the config, or with undefined after a refusal that names the file. */
async function load(content) {
  writeFileSync(file, content);
  try {
    return await loadConfig(file);
  } catch (error) {
    if (error.problem?.code !== 'bad-config') throw error;
    assert.ok(error.problem.message.includes(file), error.problem.message);
    return undefined;
  }
}

fuzz(
  'a config with any values is read, or refused with a cause',
  fc.asyncProperty(mutationsOf(VALID), async (config) => void (await load(JSON.stringify(config)))),
  {
    examples: [{ cwd: 'a\0' }, { cwd: 'package.json/a' }, { roots: ['a'.repeat(5000)] }].map(
      (one) => [one],
    ),
  },
);

const noise = textOf(['{', '}', '[', ']', ',', ':', '"', '\\', '/*', '//', '${', '\n', '1'], 6);
fuzz(
  'damaged text is read, or refused with a cause',
  fc.asyncProperty(fc.nat(TEXT.length), fc.nat(TEXT.length), noise, async (at, cut, added) => {
    await load(TEXT.slice(0, at) + added + TEXT.slice(at + cut));
  }),
  {
    examples: [
      [0, TEXT.length, ''],
      [0, TEXT.length, '// only a comment'],
      [0, TEXT.length, '['.repeat(50_000)],
      [0, TEXT.length, `// "\n${'{"a":'.repeat(50_000)}`],
    ],
  },
);

fuzz(
  'a byte order mark, comments and any line ending change nothing',
  fc.asyncProperty(
    fc.constantFrom('', '\ufeff'),
    fc.constantFrom('\n', '\r\n', '\r', ' // "[\n', '/* } */\t\r\n'),
    async (mark, ending) => {
      const clean = await load(TEXT);
      assert.ok(clean);
      assert.deepEqual(await load(mark + TEXT.replaceAll('\n', ending)), clean);
    },
  ),
  { runs: 15 },
);
