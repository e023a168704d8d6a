import { RequestError } from '@agentclientprotocol/sdk';
import fc from 'fast-check';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkUpdate } from '../../../src/session/check-update.ts';
import { EMPTY, foldTurnEnd, foldUpdate, toSnapshot } from '../../../src/session/fold.ts';
import { openSession, outline } from '../../support/session.js';

const SEEDED = { seed: 20261225, numRuns: 200 };
const say = (text, more) => ({
  sessionUpdate: 'agent_message_chunk',
  content: { type: 'text', text },
  ...more,
});
const call = (fields) => ({
  sessionUpdate: 'tool_call',
  toolCallId: 'a',
  title: 'Read',
  ...fields,
});
const change = (fields) => ({ sessionUpdate: 'tool_call_update', toolCallId: 'a', ...fields });
const END = Symbol('end');
const folded = (updates, from = EMPTY) =>
  updates.reduce(
    (state, update) =>
      update === END ? foldTurnEnd(state, { stopReason: 'end_turn' }) : foldUpdate(state, update),
    from,
  );
const fold = (updates, from) => toSnapshot(folded(updates, from));

const id = fc.constantFrom('a', 'b', 'c');
const words = fc.string({ unit: 'grapheme', maxLength: 30 });
const updates = fc.array(
  fc.oneof(
    fc.record({
      sessionUpdate: fc.constantFrom('agent_message_chunk', 'agent_thought_chunk'),
      content: fc.record({ type: fc.constant('text'), text: words }),
      messageId: fc.option(id),
    }),
    fc.record({
      sessionUpdate: fc.constantFrom('tool_call', 'tool_call_update'),
      toolCallId: id,
      title: words,
      status: fc.constantFrom(undefined, 'pending', 'in_progress', 'completed', 'failed'),
    }),
    fc.constant({
      sessionUpdate: 'agent_message_chunk',
      content: { type: 'image', data: 'AA==', mimeType: 'image/png' },
    }),
    fc.record({
      sessionUpdate: fc.constant('notice'),
      severity: fc.constant('info'),
      title: words,
    }),
    fc.record({ sessionUpdate: fc.constant('usage_update'), used: fc.nat(), size: fc.nat() }),
    id.map((compactionId) => ({
      sessionUpdate: 'compaction_update',
      compactionId,
      status: 'completed',
    })),
    words.map((content) => ({
      sessionUpdate: 'plan',
      entries: [{ content, status: 'pending', priority: 'low' }],
    })),
  ),
  { maxLength: 25 },
);

for (const [name, input, expected] of [
  [
    'a turn that starts with a tool call',
    [call({ status: 'pending' }), say('Hi')],
    ['tool: Read pending', 'agent: Hi'],
  ],
  [
    'text on both sides of a tool call',
    [say('A'), call(), say('B')],
    ['agent: A', 'tool: Read undefined', 'agent: B'],
  ],
  [
    'an update in the middle of a message',
    [call(), say('A'), change({ status: 'completed' }), say('B')],
    ['tool: Read completed', 'agent: AB'],
  ],
  [
    'a new message id',
    [say('A', { messageId: '1' }), say('B', { messageId: '2' })],
    ['agent: A', 'agent: B'],
  ],
  [
    'an update whose call never comes',
    [change({ title: 'Edit' }), END],
    ['tool: Edit undefined', 'end: end_turn'],
  ],
  [
    'a call that comes after its result',
    [change({ status: 'completed' }), call({ status: 'pending' })],
    ['tool: Read completed'],
  ],
  [
    'a call left open by its turn',
    [call({ status: 'in_progress' }), END],
    ['tool: Read cancelled', 'end: end_turn'],
  ],
  [
    'an id used again in a later turn',
    [call({ status: 'completed' }), END, call({ status: 'pending' })],
    ['tool: Read completed', 'end: end_turn', 'tool: Read pending'],
  ],
]) {
  test(`folds ${name}`, () => assert.deepEqual(outline(fold(input)), expected));
}

test('a snapshot shares what did not change', () => {
  const start = folded([call(), say('A')]);
  const [after, before] = [fold([say('B')], start), toSnapshot(start)];
  assert.equal(after.timeline[0], before.timeline[0]);
  assert.equal(after.toolCalls, before.toolCalls);
  assert.deepEqual(outline(before), ['tool: Read undefined', 'agent: A']);
});

const ONE = { messageId: 'm' };
for (const [head, rest] of [
  ['Code:\n\n```js\nconst a', ' = 1;\n```\n'],
  ['1. Run\n   ~~~~\n   ~~~\n', '   ~~~~\n'],
  ['| a | b |\n|-|-|\n| 1 | 2 |\n', '| 3 | 4 |\n'],
  ['| a | b |\n|-|-|\n| 1', '0 | 2 |\n'],
  ['It is **ve', 'ry** so'],
  ['Call `a', '()`'],
  ['$$\nx', '\n$$'],
  ['See [it](https://a.', 'test)'],
]) {
  test(`a reply that a tool call interrupts after ${JSON.stringify(head)} stays one message`, () => {
    const state = fold([say(head, ONE), call(), say(rest, ONE), say(' More.', ONE), END]);
    assert.deepEqual(outline(state).slice(0, -1), [
      `agent: ${head}${rest} More.`,
      'tool: Read undefined',
    ]);
    assert.equal(state.timeline[0].streaming, false);
  });
}

test('a reply that is whole, or has another id or turn, is not continued', () => {
  for (const updates of [
    [say('```\n**\n```\nI will `look`', ONE), call(), say('Found', ONE)],
    [say('| a |\n|-|\n| 1 |', ONE), call(), say('Found', ONE)],
    [say('```\na', ONE), call(), say('Found', { messageId: 'n' })],
    [say('```\na', ONE), END, say('Found', ONE)],
  ]) {
    assert.equal(outline(fold(updates)).at(-1), 'agent: Found');
  }
});

test('a subagent keeps why it stopped, until it runs again', () => {
  const report = (state) => ({ sessionUpdate: 'subagent_update', sessionId: 'sub', state });
  const outcome = ({ timeline: [{ status, stopReason, error }] }) => [status, stopReason, error];
  const error = { code: -32603, message: 'Internal error', data: { details: 'No quota left.' } };
  const failed = folded([report({ state: 'idle', stopReason: 'error', error }), report()]);
  assert.deepEqual(outcome(toSnapshot(failed)), ['idle', 'error', 'No quota left.']);
  const running = folded([report({ state: 'running' })], failed);
  assert.deepEqual(outcome(toSnapshot(running)), ['running', undefined, undefined]);
  const stopped = toSnapshot(foldTurnEnd(running, { stopReason: 'cancelled' }));
  assert.deepEqual(outcome(stopped), ['idle', 'cancelled', undefined]);
});

test('an old call of a long conversation changes in place, and earlier snapshots stay', () => {
  const calls = Array.from({ length: 700 }, (_, n) => call({ toolCallId: `c${n}` }));
  const start = folded([...calls, END]);
  const reopened = folded([change({ toolCallId: 'c300', status: 'in_progress' })], start);
  const statuses = (state) => {
    const { timeline, toolCalls } = toSnapshot(state);
    return [timeline[300].status, toolCalls[300].status, toolCalls.length];
  };
  assert.deepEqual(statuses(folded([END], reopened)), ['cancelled', 'cancelled', 700]);
  assert.deepEqual(statuses(reopened), ['in_progress', 'in_progress', 700]);
  assert.deepEqual(statuses(start), [undefined, undefined, 700]);
});

for (const [error, expected] of [
  [{ message: 'Internal error' }, 'Internal error'],
  [{ message: 'Internal error', data: { details: 'Rate limit reached.' } }, 'Rate limit reached'],
  [{ message: 'Internal error', data: 'No such model' }, 'No such model'],
  [
    { message: 'API Error: 529 {"type":"error","error":{"message":"Overloaded"}}' },
    'API Error: 529: Overloaded',
  ],
  [
    { message: 'Failed', data: { error: { message: '[{"error":{"message":"Bad key"}}]' } } },
    'Failed: Bad key',
  ],
  [{ message: 'Bad key for {x}', data: { message: 'Bad key' } }, 'Bad key for {x}'],
]) {
  test(`the cause in ${JSON.stringify(error)} is in the problem’s message`, async (t) => {
    const { session } = await openSession(t, () => {
      throw new RequestError(-32603, error.message, error.data);
    });
    const { problem } = await session.prompt('Go').catch((thrown) => thrown);
    assert.equal(problem.message, `The agent answered with an error: ${expected}.`);
  });
}

test('settings replace, merge and clear as ACP says', () => {
  const cost = { amount: 1, currency: 'USD' };
  const state = fold([
    { sessionUpdate: 'usage_update', used: 1, size: 9, cost },
    { sessionUpdate: 'usage_update', used: 2, size: 9 },
    { sessionUpdate: 'session_info_update', title: 'T', updatedAt: 'then' },
    { sessionUpdate: 'session_info_update', updatedAt: null },
    { sessionUpdate: 'plan_update', plan: { type: 'markdown', planId: 'p', content: '# P' } },
    { sessionUpdate: 'plan_update', plan: { type: 'items', planId: 'q', entries: [] } },
    { sessionUpdate: 'plan_removed', planId: 'q' },
  ]);
  assert.deepEqual(state.usage, { used: 2, size: 9, cost });
  assert.deepEqual([state.title, state.updatedAt], ['T', undefined]);
  assert.deepEqual(state.plans, [{ id: 'p', entries: [], markdown: '# P' }]);
});

test('output that an agent reports for its own terminal adds up', () => {
  const output = (data) => change({ _meta: { terminal_output: { terminal_id: 't', data } } });
  const exit = change({
    _meta: { terminal_exit: { terminal_id: 't', exit_code: 2, signal: null } },
  });
  assert.deepEqual(fold([output('a'), output('b'), exit]).terminals, {
    t: { output: 'ab', exit: { code: 2 } },
  });
});

test('any chunking of the same text gives the same state', () => {
  fc.assert(
    fc.property(updates, fc.infiniteStream(fc.nat(5)), (whole, sizes) => {
      const chunked = whole.flatMap((update) => {
        if (update.content?.type !== 'text') return update;
        const pieces = [];
        for (let rest = update.content.text; rest;) {
          const size = sizes.next().value;
          pieces.push({ ...update, content: { type: 'text', text: rest.slice(0, size) } });
          rest = rest.slice(size);
        }
        return pieces;
      });
      assert.deepEqual(fold(chunked), fold(whole));
    }),
    SEEDED,
  );
});

test('toolCalls always holds the timeline’s own tool entries', () => {
  fc.assert(
    fc.property(updates, updates, (first, second) => {
      const { timeline, toolCalls } = fold([...first, END, ...second]);
      const entries = timeline.filter(({ type }) => type === 'tool');
      assert.equal(toolCalls.length, entries.length);
      assert.ok(entries.every((entry, index) => entry === toolCalls[index]));
      assert.equal(new Set(timeline.map((entry) => entry.id)).size, timeline.length);
    }),
    SEEDED,
  );
});

test('no JSON that passes the check can break the fold', () => {
  const keys = fc.constantFrom(
    'content',
    'toolCallId',
    'entries',
    'plan',
    'summary',
    'messageId',
    'compactionId',
    'status',
    'sessionId',
    'state',
    '_meta',
  );
  const kinds = fc.constantFrom(
    'agent_message_chunk',
    'tool_call',
    'plan',
    'plan_update',
    'compaction_update',
    'subagent_update',
    'session_message',
    'constructor',
  );
  const values = fc.oneof(fc.string(), fc.jsonValue({ maxDepth: 2 }));
  fc.assert(
    fc.property(kinds, fc.dictionary(keys, values), (sessionUpdate, fields) => {
      const update = checkUpdate({ ...fields, sessionUpdate });
      assert.ok(!update || Array.isArray(fold([update]).timeline));
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test('a replay by the agent equals the live run', async (t) => {
  // An agent's own replay does not say why its turns stopped.
  const comparable = ({ timeline, toolCalls, plans, usage }) => ({
    timeline: timeline.map((entry) => ({ ...entry, stopReason: null, messageId: null })),
    toolCalls,
    plans,
    usage,
  });
  await fc.assert(
    fc.asyncProperty(fc.array(updates, { minLength: 1, maxLength: 3 }), async (turns) => {
      const { client, session } = await openSession(t, async (turn) => {
        for (const update of turns[Number(turn.text)]) await turn.update(update);
      });
      for (const index of turns.keys()) await session.prompt(String(index));
      const live = session.getSnapshot();
      await session.close();
      const replayed = await client.loadSession(session.id);
      assert.deepEqual(comparable(replayed.getSnapshot()), comparable(live));
    }),
    { ...SEEDED, numRuns: 40 },
  );
});
