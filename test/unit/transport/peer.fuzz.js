import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { setImmediate as nextTask } from 'node:timers/promises';
import fc from 'fast-check';
import { readMessages } from '../../../src/gateway/stdio/read-messages.ts';
import { checkMessage, parseMessage } from '../../../src/transport/json-rpc.ts';
import { jsonProblem, MAX_DEPTH, parseJson } from '../../../src/transport/json.ts';
import { Peer } from '../../../src/transport/peer.ts';
import { fuzz, mutationsOf, textOf } from '../../support/fuzz.js';

const SYNTAX = [...'{}[]":,\\ ', '"id":', '"method":', '"result":', '"error":', '"x"', '1', 'null'];
const DEEP = ['['.repeat(MAX_DEPTH), ']'.repeat(MAX_DEPTH)];
const VALID = [
  { id: 1, method: 'echo', params: { a: [1] } },
  { id: 'b', method: 'fail', params: {} },
  { id: 0, result: { a: 1 } },
  { id: 0, error: { code: -1, message: 'no', data: {} } },
  { method: '$/cancel_request', params: { requestId: 1 } },
  { method: 'notifications/cancelled', params: { requestId: 1 } },
];
const text = fc.oneof(
  textOf([...SYNTAX, ...DEEP]).map((rest) => `{${rest}`),
  ...VALID.map((message) => mutationsOf(message).map((value) => JSON.stringify(value))),
);

fuzz(
  'the peer answers each request once, and never throws or hangs',
  fc.asyncProperty(fc.array(text), fc.constantFrom('acp', 'mcp'), async (texts, dialect) => {
    const sent = [];
    const peer = new Peer({
      dialect,
      send: (message) => sent.push(JSON.parse(JSON.stringify(message))),
      request: ({ method, params }) => (method === 'echo' ? params : Promise.reject(params)),
    });
    const asked = peer.request('ask').catch((error) => assert.ok(error instanceof Error));
    const received = texts.flatMap((each) => parseMessage(each) ?? []);
    for (const each of received) peer.receive(each);
    await nextTask();
    peer.close(new Error('closed'));
    await asked;

    const requests = received.filter(
      ({ message: m }) => m.method !== undefined && m.id !== undefined,
    );
    const answers = sent.slice(1);
    // MCP does not answer a cancelled request.
    assert.ok(
      dialect === 'mcp' ? answers.length <= requests.length : answers.length === requests.length,
    );
    for (const answer of answers) {
      assert.ok(requests.some(({ message }) => message.id === answer.id));
      assert.ok('result' in answer || Number.isInteger(answer.error.code));
    }
    assert.equal(peer.serving, false);
  }),
  { examples: [[['{"id":1,"method":"fail","params":{"toString":1}}'], 'acp']] },
);

const depthOf = (value) =>
  typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;

fuzz(
  'the depth limit is exact, whatever the strings hold',
  fc.property(
    fc.oneof(fc.jsonValue({ maxDepth: 3 }), textOf(SYNTAX)),
    textOf(SYNTAX),
    fc.integer({ min: MAX_DEPTH - 6, max: MAX_DEPTH + 1 }),
    (params, key, levels) => {
      for (let i = 0; i < levels; i++) params = i % 2 ? [key, params] : { [key]: params };
      const json = JSON.stringify({ params, method: key, id: 7 });
      const message = JSON.parse(json);
      const code = depthOf(message) > MAX_DEPTH ? 'message-too-deep' : undefined;
      assert.equal(jsonProblem(message)?.problem.code, code);
      if (!code) assert.deepEqual(parseJson(json), message);
      for (const received of [parseMessage(json), checkMessage(message)]) {
        const { id, method } = received.message;
        assert.deepEqual([received.refusal?.problem.code, id, method], [code, 7, key]);
      }
    },
  ),
);

const TERMINAL = [
  '\x1b[2K',
  '\x1b]0;title\x07',
  '\r',
  '\n',
  '\ufeff',
  '⠋ 5%',
  '{',
  '}',
  '"',
  '[',
  '\\',
];

fuzz(
  'no message is lost to the text around it, or to where a pipe cuts it',
  fc.asyncProperty(
    fc.array(fc.tuple(textOf(TERMINAL, 6), textOf(SYNTAX, 8), textOf(TERMINAL, 6))),
    fc.integer({ min: 1, max: 200 }),
    async (lines, size) => {
      const messages = lines.map(([, result], id) => ({ jsonrpc: '2.0', id, result }));
      const bytes = Buffer.from(
        lines
          .map(([before, , after], i) => before + JSON.stringify(messages[i]) + after)
          .join('\n'),
      );
      const chunks = [];
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
      const found = [];
      const sink = { message: ({ message }) => void found.push(message), noise() {} };
      await readMessages(Readable.from(chunks), Infinity, sink);
      assert.deepEqual(found, messages);
    },
  ),
);
