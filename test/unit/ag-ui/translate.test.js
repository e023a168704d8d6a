import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { CallIndex } from '../../../src/ag-ui/translate/calls.ts';
import { messagesOf } from '../../../src/ag-ui/translate/history.ts';
import { promptOf, fingerprintOf, unsentOf } from '../../../src/ag-ui/translate/prompt.ts';
import { stateEvents, stateOf } from '../../../src/ag-ui/translate/state.ts';
import { sentAll, translate } from '../../../src/ag-ui/translate/timeline.ts';
import { foldTurnEnd, foldTurnStart, toSnapshot } from '../../../src/session/fold.ts';
import { SessionData } from '../../../src/session/session-data.ts';
import { ofType, textIn, verify } from '../../fixtures/ag-ui/harness.js';

const text = (value) => ({ type: 'text', text: value });
const say = (value) => ({ sessionUpdate: 'agent_message_chunk', content: text(value) });
const think = (value) => ({ sessionUpdate: 'agent_thought_chunk', content: text(value) });
const call = (fields) => ({
  sessionUpdate: 'tool_call',
  toolCallId: 'a',
  title: 'Read',
  ...fields,
});
const change = (fields) => ({ sessionUpdate: 'tool_call_update', toolCallId: 'a', ...fields });

const SUBAGENT = { sessionUpdate: 'subagent_update', sessionId: 'child', title: 'Helper' };

/** Plays updates, `pause` (the run ends) and `end` (the turn ends too), and ends the last turn. */
function play(steps, { apps = [], frontendTools = [] } = {}) {
  const data = new SessionData('s');
  const view = () => ({
    conversation: { ...toSnapshot(data.conversation), id: 's', permissions: [] },
    apps,
    frontendTools,
    asking: [],
  });
  const events = [];
  let sent, shared;
  const ids = { threadId: 't', runId: 'r' };
  for (const step of [...steps, 'end']) {
    if (!sent) {
      sent = sentAll({ ...view(), apps: [] });
      data.conversation = foldTurnStart(data.conversation, [text('Go')]);
    }
    if (!shared) events.push({ type: 'RUN_STARTED', ...ids });
    const moment = typeof step === 'string' ? step : 'live';
    if (step.child && !data.paths.has('child')) data.add('s', SUBAGENT, false);
    if (moment === 'live') data.add(step.child ? 'child' : 's', step.child ?? step, false);
    if (moment === 'end') {
      data.conversation = foldTurnEnd(data.conversation, { stopReason: 'end_turn' });
    }
    const next = translate(sent, view(), moment);
    const state = stateOf(view().conversation, []);
    events.push(...next, ...stateEvents(shared, state, {}));
    if (moment !== 'live') events.push({ type: 'RUN_FINISHED', ...ids });
    if (moment === 'end') sent = undefined;
    shared = moment === 'live' ? state : undefined;
  }
  return { events: JSON.parse(JSON.stringify(events)), conversation: view().conversation };
}

const outline = (events) =>
  events
    .map(({ type }) => type.replace('_MESSAGE', '').replace('_CALL', ''))
    .filter((type) => !/^(STATE|RUN_STARTED)/.test(type))
    .join(' ');

const TEXT = 'TEXT_START TEXT_CONTENT TEXT_END';
const OUTLINES = {
  'chunks join one message': [
    [say('a'), say('b')],
    'TEXT_START TEXT_CONTENT TEXT_CONTENT TEXT_END RUN_FINISHED',
  ],
  'a message closes before a tool call': [
    [say('a'), call({ status: 'completed' }), say('b')],
    `${TEXT} TOOL_START TOOL_ARGS TOOL_END TOOL_RESULT ${TEXT} RUN_FINISHED`,
  ],
  'a thought is reasoning': [
    [think('a'), say('b')],
    `REASONING_START REASONING_START REASONING_CONTENT REASONING_END REASONING_END ${TEXT} RUN_FINISHED`,
  ],
  'a turn that ends with a call open gives it a result': [
    [call({ status: 'in_progress' })],
    'TOOL_START TOOL_ARGS TOOL_END TOOL_RESULT RUN_FINISHED',
  ],
  'an interruption closes what is open, and the next run goes on': [
    [call(), say('a'), 'pause', say('b'), change({ status: 'completed' })],
    `TOOL_START TEXT_START TEXT_CONTENT TOOL_ARGS TOOL_END TEXT_END RUN_FINISHED TEXT_START TEXT_CONTENT TOOL_RESULT TEXT_END RUN_FINISHED`,
  ],
  'the report of a frontend tool’s call is left out': [
    ['page_pick', 'mcp__page__pick', 'page: pick'].map((title) =>
      call({ toolCallId: title, title }),
    ),
    'RUN_FINISHED',
  ],
};
for (const [name, [steps, expected]] of Object.entries(OUTLINES)) {
  test(name, async () => {
    const { events } = play(steps, { frontendTools: ['pick'] });
    assert.equal(outline(events), expected);
    await verify(events);
  });
}

test('the arguments are the last input, however often it was replaced', () => {
  const inputs = [{ path: 'a', old: 1 }, { path: 'b' }].map((rawInput) => change({ rawInput }));
  const { events } = play([call({ rawInput: {}, status: 'in_progress' }), ...inputs]);
  assert.deepEqual(ofType(events, 'TOOL_CALL_ARGS')[0].delta, '{"path":"b"}');
});

test('a call whose id the agent uses again gets one of its own, in events and in history', () => {
  const done = call({ status: 'completed' });
  const { events, conversation } = play([done, 'end', done]);
  const ids = ofType(events, 'TOOL_CALL_START').map(({ toolCallId }) => toolCallId);
  assert.deepEqual(ids, ['a', `a:${conversation.toolCalls[1].id}`]);
  assert.deepEqual(
    messagesOf(conversation).flatMap(({ toolCallId }) => toolCallId ?? []),
    ids,
  );
});

test('the state lists the running calls in their order, through any changes of status', () => {
  const step = fc.record({
    toolCallId: fc.constantFrom(...'abcd'),
    status: fc.constantFrom('pending', 'in_progress', 'completed', 'failed'),
    isRead: fc.boolean(),
  });
  const property = fc.property(fc.array(step, { maxLength: 30, size: 'max' }), (steps) => {
    const [data, index, announced] = [new SessionData('s'), new CallIndex(), new Set()];
    for (const { isRead, ...fields } of steps) {
      data.add('s', (announced.has(fields.toolCallId) ? change : call)(fields), false);
      announced.add(fields.toolCallId);
      if (!isRead) continue;
      const source = { ...toSnapshot(data.conversation), permissions: [] };
      assert.deepEqual(
        stateOf(source, [], index).runningTools.map(({ toolCallId }) => toolCallId),
        source.toolCalls.flatMap((one) => (one.status === 'in_progress' ? one.toolCallId : [])),
      );
    }
  });
  fc.assert(property, { seed: 1 });
});

test('an agent’s own tool does not take the name of a frontend tool', () => {
  const { events } = play([call({ name: 'read' })], { frontendTools: ['read'] });
  assert.equal(ofType(events, 'TOOL_CALL_START')[0].toolCallName, 'agent:read');
});

test('a diff is a patch, and a failure is marked', () => {
  const content = [{ type: 'diff', path: '/a', oldText: 'x\n', newText: 'y\n' }];
  const [result] = ofType(play([call({ status: 'failed', content })]).events, 'TOOL_CALL_RESULT');
  assert.match(result.content, /^-x\n\+y$/m);
  assert.equal(result.metadata.status, 'failed');
});

test('text too long to compare or to escape is given plainly, or cut', () => {
  const resultOf = (...content) =>
    ofType(play([call({ status: 'completed', content })]).events, 'TOOL_CALL_RESULT')[0].content;
  const newText = 'y\n'.repeat(2 ** 20);
  assert.equal(resultOf({ type: 'diff', path: '/a', oldText: 'x\n', newText }), newText);
  const link = { type: 'resource_link', name: '['.repeat(200_000), uri: 'file:///a b' };
  assert.equal(
    resultOf({ type: 'content', content: link }),
    `[${'\\['.repeat(100_000)}…](<file:///a%20b>)`,
  );
  const image = { type: 'image', mimeType: 'image/png', data: 'AAAA\r\nBBBB' };
  assert.match(
    resultOf({ type: 'content', content: image }),
    /\(<data:image\/png;base64,AAAABBBB>\)/,
  );
});

test('an App that matches no tool call comes at the end of the turn', () => {
  const tool = { name: 'show', _meta: { ui: { resourceUri: 'ui://s/show' } } };
  const result = { content: [] };
  const apps = [{ id: 'x', server: 's', tool, status: 'done', arguments: {}, result }];
  assert.equal(
    outline(play([say('a')], { apps }).events),
    `${TEXT} ACTIVITY_SNAPSHOT RUN_FINISHED`,
  );
});

test('only the user’s new messages are prompted, with the context last', () => {
  const [one, two] = ['one', 'two'].map((content) => ({ id: '1', role: 'user', content }));
  assert.deepEqual(unsentOf([one, two], fingerprintOf(one)), [two]);
  assert.deepEqual(unsentOf([one, { id: '2', role: 'assistant', content: 'Hi' }]), []);
  const [first, last] = promptOf([two], [{ description: 'Page', value: '/cart' }]);
  assert.deepEqual(first, text('two'));
  assert.match(last.text, /Page:\n\/cart$/);
});

test('any sequence of updates passes the official verifier and loses nothing', async () => {
  const some = (fields, ...requiredKeys) => fc.record(fields, { requiredKeys });
  const kinded = (...kinds) => ({ sessionUpdate: fc.constantFrom(...kinds) });
  const words = fc.string({ unit: 'grapheme', maxLength: 4 });
  const chunk = some(
    {
      ...kinded('agent_message_chunk', 'agent_thought_chunk', 'user_message_chunk'),
      content: words.map(text),
      messageId: fc.constantFrom('m', 'n'),
    },
    'sessionUpdate',
    'content',
  );
  const tool = some(
    {
      ...kinded('tool_call', 'tool_call_update'),
      toolCallId: fc.constantFrom('a', 'b', 'c', ''),
      title: words,
      status: fc.constantFrom('pending', 'in_progress', 'completed', 'failed'),
      rawInput: fc.jsonValue({ maxDepth: 2 }),
      rawOutput: fc.jsonValue({ maxDepth: 1 }),
      content: fc.array(words.map((value) => ({ type: 'content', content: text(value) }))),
    },
    'sessionUpdate',
    'toolCallId',
    'title',
  );
  const other = fc.constantFrom(
    { sessionUpdate: 'plan', entries: [{ content: 'x', priority: 'low', status: 'pending' }] },
    { sessionUpdate: 'current_mode_update', currentModeId: 'edit' },
    { sessionUpdate: 'usage_update', used: 1, size: 2 },
    { sessionUpdate: 'notice', severity: 'info', title: 'Note' },
    { sessionUpdate: 'compaction_update', compactionId: 'c', status: 'in_progress' },
    { ...SUBAGENT, state: { state: 'idle' } },
    { sessionUpdate: 'from_the_future' },
    'pause',
    'end',
  );
  const step = fc.oneof(chunk, tool, other, fc.record({ child: fc.oneof(chunk, tool) }));

  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 40, size: 'max' }),
    async (steps) => {
      const { events, conversation } = play(steps);
      await verify(events);
      const idsOf = (type, key) => ofType(events, type).map((event) => event[key]);
      const started = idsOf('TOOL_CALL_START', 'toolCallId');
      assert.equal(new Set(started).size, started.length);
      assert.deepEqual(idsOf('TOOL_CALL_RESULT', 'toolCallId').sort(), started.toSorted());
      for (const id of started) {
        const deltas = ofType(events, 'TOOL_CALL_ARGS').filter(
          ({ toolCallId }) => toolCallId === id,
        );
        JSON.parse(deltas.map(({ delta }) => delta).join(''));
      }
      const opened = ['TEXT_MESSAGE_START', 'REASONING_START'].flatMap((t) =>
        idsOf(t, 'messageId'),
      );
      assert.equal(new Set(opened).size, opened.length);

      const helpers = ofType(events, 'TEXT_MESSAGE_START').filter(({ name }) => name);
      const own = events.filter(({ messageId }) => !helpers.some((h) => h.messageId === messageId));
      const said = steps.filter(({ sessionUpdate }) => sessionUpdate === 'agent_message_chunk');
      assert.equal(textIn(own), said.map(({ content }) => content.text).join(''));
      const history = messagesOf(conversation).filter((m) => m.role === 'assistant' && !m.name);
      assert.equal(history.map(({ content }) => content ?? '').join(''), textIn(own));
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 300 });
});
