import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { setImmediate as turn } from 'node:timers/promises';
import { isSpecType } from '@modelcontextprotocol/client';
import { ToolSchema } from '@modelcontextprotocol/sdk/types.js';
import fc from 'fast-check';
import pino from 'pino';
import { parseFrame } from '../../../src/gateway/relay/frames.ts';
import { createRelay } from '../../../src/gateway/relay/relay.ts';
import { repairResult } from '../../../src/mcp/upstream/repair.ts';
import { nested } from '../../fixtures/mcp/scripted.js';
import { fuzz, mutationsOf, textOf } from '../../support/fuzz.js';

const LIMIT = 2048;
const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'a', _meta: {} } };
const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
const VALID = [
  { parts: true },
  { channel: 1, open: 'missing' },
  { channel: 1, open: 'unknown' },
  { channel: 1, message: request },
  { channel: 1, message: cancel },
  { channel: 1, message: { jsonrpc: '2.0', id: 0, result: {} } },
  { channel: 1, close: true },
];
const PIECES = ['{"channel":1,"message":', '{"id":1,"method":"a","params":', '{"id":', '"\\"'];
const frames = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...VALID).map((frame) => JSON.stringify(frame)) },
  { weight: 4, arbitrary: fc.oneof(...VALID.map(mutationsOf)).map((one) => JSON.stringify(one)) },
  textOf([...PIECES, ...'{}[]",:1', '}}', nested(300), `"${'x'.repeat(LIMIT)}"`], 6),
);

fuzz(
  'a relay frame is read within the limits, or refused in words that fit a close frame',
  fc.property(frames, (text) => {
    const frame = parseFrame(Buffer.from(text), LIMIT);
    if (frame.type === 'invalid') assert.ok(Buffer.byteLength(frame.reason) <= 123);
    else if (frame.type !== 'heartbeat') assert.ok(!Number.isNaN(frame.channel));
    const kept = JSON.stringify(frame.received?.message) ?? '';
    assert.ok(!kept.includes('['.repeat(256)));
    if (Buffer.byteLength(text) > LIMIT)
      assert.ok(frame.type === 'invalid' || frame.received.refusal);
  }),
  { runs: 1000, examples: [[`${PIECES[0]}${PIECES[1]}${nested(300)}}}`]] },
);

fuzz(
  'after any frames the relay still answers, or has closed the socket with a reason',
  fc.asyncProperty(fc.array(frames, { maxLength: 12 }), async (texts) => {
    const servers = { missing: { command: 'none', cwd: 'no-such-folder' } };
    const log = pino({ level: 'silent' });
    const relay = createRelay({ servers, cwd: '.', env: {}, maxMessageBytes: LIMIT, log });
    const sent = [];
    let reason;
    const socket = Object.assign(new EventEmitter(), {
      OPEN: 1,
      readyState: 1,
      bufferedAmount: 0,
      send: (text) => sent.push(JSON.parse(text)),
      close: (_, why) => ((reason = why), socket.emit('close')),
    });
    relay.attach(socket);
    const last = [
      { channel: -7.5, open: 'missing' },
      { channel: -7.5, message: request },
    ];
    for (const text of [...texts, ...last.map((frame) => JSON.stringify(frame))]) {
      socket.emit('message', Buffer.from(text));
    }
    await turn();
    const answer = sent.find(({ channel }) => channel === -7.5)?.message;
    if (!reason) assert.equal(answer.error.data.problem.code, 'server-not-started');
    await relay.close();
  }),
);

const TOOL = {
  name: 'a',
  title: 'A',
  description: 'Does a',
  inputSchema: {
    type: 'object',
    properties: { b: { type: 'string', 'x-mcp-header': 'B' } },
    required: ['b'],
  },
  outputSchema: { type: 'object', properties: { c: {} }, required: ['c'] },
  annotations: { readOnlyHint: true },
  execution: { taskSupport: 'optional' },
  icons: [{ src: 'https://example.com/a.png' }],
  _meta: { ui: {} },
};

fuzz(
  'a repaired list of tools passes both SDKs, and keeps its good tool whole',
  fc.property(mutationsOf(TOOL), fc.boolean(), (tool, modern) => {
    const context = { modern, http: true, warn() {} };
    const { tools } = repairResult('tools/list', { tools: [tool, TOOL] }, context);
    assert.deepEqual(tools.at(-1), TOOL);
    for (const { outputSchema, ...rest } of tools) {
      assert.ok(isSpecType.Tool({ ...rest, outputSchema }));
      // The tunnel withholds any other output schema from an older client.
      ToolSchema.parse({ ...rest, ...(outputSchema?.type === 'object' && { outputSchema }) });
    }
  }),
  { runs: 500 },
);
