import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { createClient } from '../../../src/session/client.ts';
import { createMockAgent } from '../../../src/testing/mock-agent.ts';
import { streamPair, tapStream } from '../../../src/transport/streams.ts';
import { VERSION } from '../../../src/transport/version.ts';
import { aborted, gate, openSession, outline, when, withCode } from '../../support/session.js';

const text = (words) => ({ type: 'text', text: words });

test('the version that is told to agents is the package’s', () => {
  assert.equal(VERSION, JSON.parse(readFileSync('package.json', 'utf8')).version);
});

test('subscribe calls at once, and the snapshot is stable between changes', async (t) => {
  const { session } = await openSession(t);
  const { subscribe, getSnapshot } = session;
  const seen = [];
  const stop = subscribe((state) => seen.push(state.status));
  assert.deepEqual(seen, ['ready']);
  assert.equal(getSnapshot(), getSnapshot());
  assert.equal(await session.prompt('Hi'), 'end_turn');
  assert.deepEqual([...new Set(seen)], ['ready', 'running']);
  stop();
  const count = seen.length;
  await session.prompt('Again');
  assert.equal(seen.length, count);
});

test('iterating ends with the closed state', async (t) => {
  const { session } = await openSession(t);
  const statuses = [];
  for await (const { status } of session) {
    statuses.push(status);
    if (status === 'ready') void session.close();
  }
  assert.deepEqual(statuses, ['ready', 'closed']);
  await assert.rejects(session.prompt('Hi'), withCode('session-closed'));
});

test('prompts wait their turn, and can leave the queue', async (t) => {
  const first = gate();
  const { session } = await openSession(t, (turn) => first.then(() => turn.say(turn.text)));
  const turns = ['one', 'two', 'three'].map((words) =>
    session.prompt(words, { origin: { app: 'Board' } }),
  );
  const { queue } = session.getSnapshot();
  assert.deepEqual(
    queue.map(({ content }) => content[0].text),
    ['two', 'three'],
  );
  session.unqueue(queue[0].id);
  first.open();
  assert.deepEqual(await Promise.all(turns), ['end_turn', 'cancelled', 'end_turn']);
  const state = session.getSnapshot();
  assert.deepEqual(outline(state), [
    'user: one',
    'agent: one',
    'end: end_turn',
    'user: three',
    'agent: three',
    'end: end_turn',
  ]);
  assert.deepEqual(state.timeline[0].origin, { app: 'Board' });
});

test('cancel stops the turn, closes its tool call and empties the queue', async (t) => {
  const { session } = await openSession(t, (turn) =>
    turn.tool({ title: 'Slow' }, () => aborted(turn.signal)),
  );
  const turns = [session.prompt('one'), session.prompt('two')];
  await when(session, ({ toolCalls }) => toolCalls.length);
  session.cancel();
  assert.deepEqual(await Promise.all(turns), ['cancelled', 'cancelled']);
  assert.deepEqual(outline(session.getSnapshot()), [
    'user: one',
    'tool: Slow cancelled',
    'end: cancelled',
  ]);
});

test('the latest context of each App goes with the next prompt only', async (t) => {
  const prompts = [];
  const { session } = await openSession(t, (turn) => void prompts.push(turn.text));
  session.setContext('a', { label: 'Board', content: [text('old')] });
  session.setContext('a', { label: 'Board', content: [text('new')] });
  session.setContext('b', { label: 'Clock', content: [text('noon')] });
  session.setContext('b');
  await session.prompt('/go');
  await session.prompt('on');
  assert.match(prompts[0], /^\/go\s+Context from the App "Board".*\nnew$/);
  assert.equal(prompts[1], 'on');
  const [message] = session.getSnapshot().timeline;
  assert.deepEqual([message.content, message.context], [[text('/go')], ['Board']]);
});

test('a failed turn rejects, is in the timeline, and the next one runs', async (t) => {
  const { session } = await openSession(t, (turn) => {
    if (turn.text === 'bad') throw new Error('out of credit');
  });
  await assert.rejects(session.prompt('bad'), ({ problem }) =>
    /out of credit/.test(problem.detail),
  );
  await session.prompt('good');
  assert.deepEqual(outline(session.getSnapshot()), [
    'user: bad',
    'end: agent-error',
    'user: good',
    'end: end_turn',
  ]);
});

test('an empty prompt and content that the agent lacks are refused before they are sent', async (t) => {
  const { session } = await openSession(t, { capabilities: { promptCapabilities: {} } });
  await assert.rejects(session.prompt(' '), withCode('empty-prompt'));
  await assert.rejects(
    session.prompt([{ type: 'image', data: '', mimeType: 'image/png' }]),
    withCode('unsupported-content'),
  );
  assert.deepEqual(session.getSnapshot().timeline, []);
  assert.equal(session.getSnapshot().status, 'ready');
});

test('an unknown or malformed update is reported and skipped; extensions are events', async (t) => {
  const { client, session } = await openSession(t, async (turn) => {
    await turn.update({ sessionUpdate: 'user_message_chunk', content: text(turn.text) });
    await turn.say('A');
    await turn.update({ sessionUpdate: 'hologram' });
    await turn.update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 7 } });
    await turn.client.notify('session/update', {});
    await turn.client.notify('_vendor/status', { load: 1 });
    await turn.say('B');
  });
  const events = [];
  client.on('problem', ({ code }) => events.push(code));
  client.on('extension', (event) => events.push(event));
  await session.prompt('Hi');
  assert.deepEqual(events, [
    'bad-update',
    'bad-update',
    'bad-update',
    { method: '_vendor/status', params: { load: 1 } },
  ]);
  assert.deepEqual(outline(session.getSnapshot()), ['user: Hi', 'agent: AB', 'end: end_turn']);
});

test('the raw log is bounded', async (t) => {
  const { session } = await openSession(t, (turn) => turn.say(`${'x'.repeat(150)}!`, { chunk: 1 }));
  await session.prompt('Hi');
  const { log } = session.getSnapshot();
  assert.deepEqual([log.length, log.at(-1).update.content.text], [100, '!']);
});

test('a subagent’s rows and requests belong to its parent’s conversation', async (t) => {
  const { client, session } = await openSession(t, async (turn) => {
    const sessionId = 'child';
    await turn.update({
      sessionUpdate: 'subagent_update',
      sessionId,
      title: 'Scout',
      state: { state: 'running' },
    });
    await turn.client.notify('session/update', {
      sessionId,
      update: { sessionUpdate: 'agent_message_chunk', content: text('Found') },
    });
    await turn.client.request('session/request_permission', {
      sessionId,
      toolCall: { toolCallId: 'c', title: 'Grep' },
      options: [{ optionId: 'y', name: 'Yes', kind: 'allow_once' }],
    });
  });
  client.attend();
  client.on('permission', ({ request }) => session.answer(request.id, 'y'));
  await session.prompt('Go');
  const { timeline, toolCalls, permissions } = session.getSnapshot();
  assert.deepEqual(outline(timeline[1]), ['agent: Found', 'tool: Grep undefined']);
  assert.deepEqual([toolCalls.length, permissions.length], [1, 0]);
});

test('several sessions run at once and stay apart', async (t) => {
  const { client, session } = await openSession(t, (turn) =>
    turn.say(turn.text, { chunk: 1, delayMs: 0 }),
  );
  const other = await client.newSession();
  await Promise.all([session.prompt('aaaa'), other.prompt('bbbb')]);
  assert.equal(outline(session.getSnapshot())[1], 'agent: aaaa');
  assert.equal(outline(other.getSnapshot())[1], 'agent: bbbb');
});

test('the list is paged and cached, and follows turns and deletions', async (t) => {
  const { client, session } = await openSession(t, { pageSize: 2 });
  const others = [await client.newSession(), await client.newSession()];
  let fetched = 0;
  client.on('wire', ({ message }) => (fetched += message.method === 'session/list'));
  const [page] = await Promise.all([client.listSessions(), client.listSessions()]);
  assert.deepEqual([page.length, fetched, client.getSnapshot().history.more], [2, 1, true]);
  assert.equal((await client.listSessions({ more: true })).length, 3);
  await session.prompt('Hi');
  await client.deleteSession(others[0].id);
  assert.deepEqual(
    (await client.listSessions()).map(({ id }) => id),
    [session.id, others[1].id],
  );
  assert.deepEqual([fetched, others[0].getSnapshot().status], [2, 'closed']);
  await assert.rejects(client.loadSession(others[0].id), withCode('agent-error'));
});

test('resume opens without history; an agent that cannot list says so', async (t) => {
  const { client, session } = await openSession(t, {
    capabilities: { sessionCapabilities: { resume: {} } },
  });
  await session.prompt('Hi');
  assert.equal(await client.loadSession(session.id), session);
  await session.close();
  assert.deepEqual((await client.resumeSession(session.id)).getSnapshot().timeline, []);
  await assert.rejects(client.listSessions(), withCode('unsupported'));
});

test('modes, options and commands that come before the session’s id', async (t) => {
  const { session } = await openSession(t, {
    modes: [
      { id: 'ask', name: 'Ask' },
      { id: 'code', name: 'Code' },
    ],
    configOptions: [{ id: 'fast', name: 'Fast', type: 'boolean', currentValue: false }],
    commands: [{ name: 'test', description: 'Run the tests' }],
  });
  await session.setMode('code');
  await session.setConfigOption('fast', true);
  const { modeId, configOptions, commands } = session.getSnapshot();
  assert.deepEqual(
    [modeId, configOptions[0].currentValue, commands[0].name],
    ['code', true, 'test'],
  );
});

test('sign-in and sign-out', async (t) => {
  const client = createClient({
    agent: createMockAgent({ authMethods: [{ id: 'key', name: 'Key' }] }),
  });
  t.after(() => client.close());
  await assert.rejects(client.newSession(), withCode('auth-required'));
  assert.equal(client.getSnapshot().status, 'auth-required');
  await client.authenticate('key');
  const session = await client.newSession();
  assert.equal(client.getSnapshot().status, 'ready');
  await client.logout();
  await assert.rejects(session.prompt('Hi'), withCode('auth-required'));
});

test('elicitations wait for the user, and are cancelled with no one there', async (t) => {
  const answers = [];
  const { client, session } = await openSession(t, async ({ client, sessionId }) => {
    const requestedSchema = { type: 'object', properties: { name: { type: 'string' } } };
    answers.push(
      await client.request('elicitation/create', {
        sessionId,
        mode: 'form',
        message: 'Name?',
        requestedSchema,
      }),
    );
  });
  await session.prompt('Unattended');
  client.attend();
  const turn = session.prompt('Attended');
  const question = await when(client, ({ elicitations }) => elicitations[0]);
  assert.deepEqual([question.message, question.sessionId], ['Name?', session.id]);
  client.answerElicitation(question.id, { action: 'accept', content: { name: 'x' } });
  await turn;
  assert.deepEqual(answers, [{ action: 'cancel' }, { action: 'accept', content: { name: 'x' } }]);
});

test('a tap sees both directions of any stream', async (t) => {
  const [ours, theirs] = streamPair();
  createMockAgent().connect(theirs);
  const seen = [];
  const stream = tapStream(ours, ({ direction, message }) =>
    seen.push(`${direction} ${message.method ?? 'result'}`),
  );
  const client = createClient({ stream });
  t.after(() => client.close());
  await client.connect();
  assert.deepEqual(seen, ['out initialize', 'in result']);
});

test('a stored prompt that has already become a turn is not sent again', async (t) => {
  const prompts = [];
  const { session } = await openSession(t, (turn) => void prompts.push(turn.text));
  await session.prompt('once', { id: 'a' });
  const stored = (id, text) => ({ id, content: [{ type: 'text', text }] });
  session.promptQueue.restore([stored('a', 'once'), stored('b', 'next')]);
  await session.prompt('last');
  assert.deepEqual(prompts, ['once', 'next', 'last']);
});
