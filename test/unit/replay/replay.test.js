import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { createAppHost } from '../../../src/apps/host.ts';
import { loadReplay } from '../../../src/replay/player.ts';
import { record } from '../../../src/replay/record.ts';
import { redact } from '../../../src/replay/redact.ts';
import { CHART_URI, chartServer } from '../../fixtures/placement/chart-server.js';
import { openWithApps } from '../../support/apps.js';
import { outline, when, withCode } from '../../support/session.js';

const urlOf = (text) => `data:application/json,${encodeURIComponent(text)}`;

async function play(t, text) {
  const player = await loadReplay(urlOf(text));
  const apps = createAppHost({ client: player.client, servers: player.servers });
  t.after(() => {
    apps.close();
    player.close();
  });
  const session = await player.client.newSession();
  player.start(session, apps);
  player.pause();
  const step = () => {
    const { position } = player.getSnapshot();
    player.step();
    return when(player, (state) => state.position > position);
  };
  const finish = async () => {
    while (player.getSnapshot().position < player.getSnapshot().length) await step();
    await when(session, ({ status }) => status === 'ready');
  };
  return { player, apps, session, step, finish };
}

async function recorded(t) {
  let refreshes = 0;
  const server = chartServer(({ city }) => (city ? `Chart of ${city}` : `Refresh ${++refreshes}`));
  const script = async (turn) => {
    await turn.think('A chart fits.');
    await turn.plan(['Draw']);
    await turn.callTool('charts', 'show_chart', { city: 'Oslo' });
    const edit = { toolCallId: 'edit', title: 'Edit /home/dev/shop/a.ts' };
    await turn.askPermission(edit);
    await turn.tool(edit, () => 'Saved');
    await turn.plan([{ content: 'Draw', status: 'completed' }]);
    await turn.say('Here it is.', { chunk: 2 });
  };
  const live = await openWithApps(t, script, {
    servers: { charts: server },
    cwd: '/home/dev/shop',
  });
  live.client.attend();
  live.client.on('permission', ({ request }) => live.session.answer(request.id, 'allow'));
  await live.session.prompt('Draw Oslo');
  live.apps.setViewState(live.apps.getSnapshot().calls[0].id, { zoom: 2 });
  const refresh = (callId, input) =>
    live.apps.sidecar.appRequest(
      'charts',
      'tools/call',
      { name: 'refresh', ...input },
      undefined,
      callId,
    );
  const [{ id }] = live.apps.getSnapshot().calls;
  for (let i = 0; i < 2; i++) await refresh(id);
  const other = await live.apps.launch(
    { server: 'charts', tool: 'show_chart', arguments: { city: 'Rome' } },
    await live.client.newSession(),
  );
  await refresh(other, { arguments: { city: 'Rome' } });
  return { live, text: JSON.stringify(await record(live)) };
}

test('a recording plays as the conversation ran, and its App’s calls are answered', async (t) => {
  const { live, text } = await recorded(t);
  assert.doesNotMatch(text, /home\/dev|Rome/);
  const { apps, session, finish } = await play(t, text);
  await finish();
  const relative = outline(live.session.getSnapshot()).map((row) =>
    row.replace('/home/dev/shop/', ''),
  );
  assert.deepEqual(outline(session.getSnapshot()), relative);
  assert.deepEqual(session.getSnapshot().plans, live.session.getSnapshot().plans);

  const [call] = apps.getSnapshot().calls;
  assert.deepEqual(call.viewState, { zoom: 2 });
  const [original] = live.apps.getSnapshot().calls;
  assert.deepEqual([call.toolCallId, call.result], [original.toolCallId, original.result]);
  assert.deepEqual(await apps.sidecar.template('charts', CHART_URI), {
    html: '<p>Chart</p>',
    meta: { prefersBorder: true },
  });
  const refresh = async (input) =>
    (await apps.sidecar.appRequest('charts', 'tools/call', { name: 'refresh', arguments: input }))
      .content[0].text;
  assert.deepEqual(
    [await refresh({}), await refresh({}), await refresh({})],
    ['Refresh 1', 'Refresh 2', 'Refresh 2'],
  );
  await assert.rejects(refresh({ city: 'Rome' }), /This is a recording.*“refresh”/);
});

test('it steps, plays at a pace, answers a visitor and restarts', async (t) => {
  const { player, session, step, finish } = await play(t, (await recorded(t)).text);
  await step();
  await when(session, ({ timeline }) => timeline.length);
  assert.deepEqual(
    [outline(session.getSnapshot()), player.getSnapshot().status],
    [['user: Draw Oslo'], 'paused'],
  );
  player.play();
  assert.equal(await when(session, ({ timeline }) => timeline[1]?.content[0].text), 'A ');
  await finish();
  await session.prompt('Hello?');
  assert.match(session.getSnapshot().timeline.at(-2).title, /This is a recording/);
  assert.equal(player.restarted().getSnapshot().position, 0);
});

test('a file of format version 1 opens whole, with a BOM and Windows line ends too', async (t) => {
  const text = readFileSync('test/fixtures/replay/version-1.json', 'utf8');
  const { session, apps, finish } = await play(t, `\uFEFF${text.replaceAll('\n', '\r\n')}`);
  await finish();
  assert.deepEqual(outline(session.getSnapshot()), [
    'user: Draw Oslo',
    'thought: A chart fits.',
    'tool: charts: show_chart completed',
    'tool: Edit a.ts completed',
    'agent: Here it is.',
    'end: end_turn',
  ]);
  assert.equal(apps.getSnapshot().calls[0].result.content[0].text, 'Chart of Oslo');
});

test('a damaged, foreign or newer file is refused by name', async () => {
  const file = (fields) =>
    urlOf(
      JSON.stringify({
        format: 'acp-elements-recording',
        version: 1,
        steps: [],
        servers: [],
        ...fields,
      }),
    );
  await assert.rejects(
    loadReplay(urlOf('{"format":')),
    /The recording data:.* is damaged: it is not valid JSON/,
  );
  await assert.rejects(loadReplay(urlOf('[]')), /not an acp-elements recording/);
  await assert.rejects(
    loadReplay(file({ steps: [{ type: 'end' }, { type: 'tool' }] })),
    /steps\[1\] is malformed/,
  );
  await assert.rejects(loadReplay(file({ version: 2 })), withCode('recording-too-new'));
  await assert.rejects(loadReplay('tour.json'), /tour\.json could not be loaded/);
});

for (const [name, cwd, value, expected] of [
  ['paths in the folder', '/a/shop', 'cd /a/shop && cat /a/shop/b.ts', 'cd . && cat b.ts'],
  ['a neighbour of the folder', '/a/shop', '/a/shopping /x/a/shop', '/a/shopping /x/a/shop'],
  ['a file URL', '/a/my shop', 'file:///a/my%20shop/b.ts', 'b.ts'],
  ['a Windows folder', 'C:\\dev\\shop', 'C:\\dev\\shop\\b.ts C:/dev/shop/c.ts', 'b.ts c.ts'],
  ['a known secret', '/', 'key=hunter2hunter2', 'key=[redacted]'],
  [
    'headers and tokens',
    '/',
    { headers: { 'X-Team': 'a' }, api_key: 'k' },
    { headers: { 'X-Team': '[redacted]' }, api_key: '[redacted]' },
  ],
  [
    'a list under a secret key',
    '/',
    { headers: { 'Set-Cookie': ['a=1'] }, password: [['b']] },
    { headers: { 'Set-Cookie': ['[redacted]'] }, password: [['[redacted]']] },
  ],
  [
    'a table and a schema',
    '/',
    { headers: ['Name'], inputSchema: { token: { type: 'string' } } },
    { headers: ['Name'], inputSchema: { token: { type: 'string' } } },
  ],
]) {
  test(`redaction: ${name}`, () =>
    assert.deepEqual(redact(value, cwd, ['Bearer hunter2hunter2', '']), expected));
}

test('redaction: a token that is an ordinary word leaves an App’s script running', () => {
  const html = 'const example = { examples: 2 }; return example.examples;';
  const clean = redact({ html, text: '?token=example, counterexamples' }, '/', ['example']);
  assert.equal(clean.text, '?token=[redacted], counterexamples');
  assert.doesNotMatch(clean.html, /\bexample\b/);
  assert.equal(new Function(clean.html)(), 2);
});
