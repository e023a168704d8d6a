import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openSession, when } from '../../support/session.js';

const edit = (path, newText = 'new', more) => ({
  title: 'Edit',
  kind: 'edit',
  content: [{ type: 'diff', path, oldText: 'old', newText }],
  ...more,
});
const run = (rawInput, title = 'Shell') => ({ title, kind: 'execute', rawInput });
const read = (...paths) => ({ title: 'Read', kind: 'read', rawInput: { paths } });
const fetchOf = (url) => ({ title: 'Fetch', kind: 'fetch', rawInput: { url } });
const showing = (text) => ({
  title: 'Deploy',
  content: [{ type: 'content', content: { type: 'text', text } }],
});
const option = (optionId, kind) => ({ optionId, kind, name: optionId });

/** `ask` makes the agent ask, picks `choice` on a card, and gives who answered and what the agent got. */
async function start(t) {
  let got;
  const { client, session } = await openSession(t, async (turn) => {
    const { call, options } = JSON.parse(turn.text);
    got = (await turn.askPermission(call, options))?.optionId;
  });
  client.attend();
  async function ask(call, choice, { options, within = session } = {}) {
    const stop = client.on('permission', ({ request }) => within.answer(request.id, choice));
    await within.prompt(JSON.stringify({ call, options }));
    stop();
    return `${client.getSnapshot().audit.at(-1).by} ${got}`;
  }
  return { client, session, ask };
}

for (const [name, first, second, covered] of [
  ['another change to the file', edit('README.md'), edit('./README.md', 'newer'), true],
  ['a title that quotes the change', edit('a'), edit('a', 'b', { title: 'a: old => b' }), true],
  ['another file', edit('README.md'), edit('.env'), false],
  ['one file more', edit('a'), edit('a', 'new', { locations: [{ path: '.env' }] }), false],
  ['deleting the file', edit('a'), edit('a', '', { kind: 'delete' }), false],
  ['editing what was read', read('a'), edit('a'), false],
  ['the same files in another order', read('a', 'b'), read('b', 'a'), true],
  [
    'the command, described anew',
    run({ command: 'npm test', description: 'Test' }),
    run({ description: 'Test again', command: 'npm test' }, 'Test again'),
    true,
  ],
  ['a longer command', run({ command: 'ls' }), run({ command: 'ls; rm a' }), false],
  [
    'another folder',
    run({ command: 'make', cwd: '/a' }),
    run({ command: 'make', cwd: '/' }),
    false,
  ],
  ['a command in the title alone', run(undefined, 'ls'), run(undefined, 'rm a'), false],
  ['the same address', fetchOf('https://a.test'), fetchOf('https://a.test'), true],
  ['another address', fetchOf('https://a.test'), fetchOf('https://b.test'), false],
  ['other content, with no input', showing('to staging'), showing('to production'), false],
]) {
  test(`“always” ${covered ? 'covers' : 'does not cover'} ${name}`, async (t) => {
    const { ask } = await start(t);
    assert.equal(await ask(first, 'always'), 'user allow');
    assert.equal(await ask(second, 'deny'), covered ? 'remembered allow' : 'user deny');
  });
}

test('“always” for an MCP tool covers its whole input, not one that is named like a path', async (t) => {
  const { client, session } = await start(t);
  client.on('permission', ({ request }) => session.answer(request.id, 'allow_always'));
  for (const text of ['one', 'one', 'two']) {
    const input = { path: 'wiki/home', text };
    await session.authorize({
      source: 'page-tool',
      server: 'page',
      name: 'put',
      kind: 'edit',
      input,
    });
  }
  assert.deepEqual(
    client.getSnapshot().audit.map(({ by }) => by),
    ['user', 'remembered', 'user'],
  );
});

test('an answer holds in its own conversation until it is taken back', async (t) => {
  const { client, session, ask } = await start(t);
  await ask(edit('a'), 'always');
  await ask(edit('b'), 'always');
  const within = await client.newSession({ cwd: '/project' });
  assert.equal(await ask(edit('a'), 'deny', { within }), 'user deny');
  const [a, b] = session.getSnapshot().answers;
  assert.deepEqual([a.decision, a.scope.covers, a.scope.paths], ['allow', 'files', ['/project/a']]);
  session.forgetAnswer(a.id);
  assert.deepEqual(session.getSnapshot().answers, [b]);
  assert.equal(await ask(edit('a'), 'deny'), 'user deny');
  assert.equal(await ask(edit('b'), 'deny'), 'remembered allow');
});

test('stored answers come back, and answer a request that already waits', async (t) => {
  const before = await start(t);
  await before.ask(edit('a'), 'always');
  const stored = JSON.stringify(before.session.getSnapshot().answers);
  const { client, session } = await start(t);
  const turn = session.prompt(JSON.stringify({ call: edit('a') }));
  await when(session, ({ permissions }) => permissions.length);
  session.restoreAnswers(JSON.parse(stored));
  session.restoreAnswers(JSON.parse(stored));
  await turn;
  assert.equal(client.getSnapshot().audit[0].by, 'remembered');
  assert.equal(session.getSnapshot().answers.length, 1);
});

test('“always deny” is remembered in the same way', async (t) => {
  const { ask } = await start(t);
  const options = [
    option('yes', 'allow_once'),
    option('never', 'reject_always'),
    option('no', 'reject_once'),
  ];
  assert.equal(await ask(edit('a'), 'never', { options }), 'user no');
  assert.equal(await ask(edit('a'), 'yes', { options }), 'remembered no');
  assert.equal(await ask(edit('b'), 'yes', { options }), 'user yes');
});

test('the agent gets its own “always” only where that picks a mode or there is no “once”', async (t) => {
  const { session, ask } = await start(t);
  assert.equal(await ask({ title: 'Ready?', kind: 'switch_mode' }, 'always'), 'user always');
  const options = [option('always', 'allow_always'), option('no', 'reject_once')];
  assert.equal(await ask(edit('a'), 'always', { options }), 'user always');
  assert.deepEqual(session.getSnapshot().answers, []);
  await ask(edit('a'), 'always');
  assert.equal(await ask(edit('a'), 'no', { options }), 'user no');
});
