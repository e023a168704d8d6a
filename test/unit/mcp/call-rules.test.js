import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CallRules } from '../../../src/mcp/upstream/call-rules.ts';
import { paramHeaders } from '../../../src/mcp/upstream/param-headers.ts';

const marked = (name) => ({ type: 'string', description: 'Long', 'x-mcp-header': name });
const TASK = { execution: { taskSupport: 'required' } };

test('what is kept of a schema gives the same headers, and nothing else', () => {
  const place = { type: 'object', properties: { region: marked('Region'), zone: {} } };
  const inputSchema = { type: 'object', properties: { id: marked('Id'), text: {}, place } };
  const rules = new CallRules();
  rules.remember({ name: 'go', inputSchema });
  const { marks } = rules.of('go');
  assert.deepEqual(
    paramHeaders(marks, { id: '1', text: 'a', place: { region: 'eu', zone: 'b' } }),
    {
      'Mcp-Param-Id': '1',
      'Mcp-Param-Region': 'eu',
    },
  );
  assert.doesNotMatch(JSON.stringify(marks), /Long|text|zone/);
});

test('a tool that is listed again loses the rules that it no longer has', () => {
  const rules = new CallRules();
  rules.remember({ name: 'go', ...TASK });
  assert.equal(rules.of('go').needsTask, true);
  rules.remember({ name: 'go' });
  assert.deepEqual(rules.of('go'), {});
});

test('past the limit, the tools that were listed longest ago are forgotten', () => {
  const rules = new CallRules();
  const names = [...'abc'].map((letter) => letter.repeat(400_000));
  for (const index of [0, 1, 0, 2]) rules.remember({ name: names[index], ...TASK });
  assert.deepEqual(
    names.map((name) => rules.of(name).needsTask),
    [true, undefined, true],
  );
});
