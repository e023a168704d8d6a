// The gateway as the record of a conversation, through the headless client and its App host.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { WebSocket } from 'ws';
import { createAppHost } from '../../../src/apps/host.ts';
import { createClient } from '../../../src/session/client.ts';
import { startAppServer } from '../../fixtures/gateway/app-server.js';
import {
  hasProblem,
  isAlive,
  script,
  scriptedAgent,
  tempFolder,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { say, scriptedInPage, tool } from '../../fixtures/mcp/scripted.js';
import { startGateway } from '../../support/gateway.js';
import { gate, when } from '../../support/session.js';
import { until } from '../../support/until.js';

const note = (label) => ['use', 'notes', 'note', { label }];
const textOf = (session, role = 'agent') =>
  session
    .getSnapshot()
    .timeline.flatMap((entry) => (entry.role === role ? entry.content.map(({ text }) => text) : []))
    .join('');
const ended = (session, count = 1) =>
  when(session, ({ timeline }) => timeline.filter(({ type }) => type === 'turn-end')[count - 1]);

function latch() {
  const file = join(tempFolder(), 'latch');
  return { step: ['await', file], open: () => writeFileSync(file, '') };
}

async function start(t, { during, flags = [], ...options } = {}) {
  const server = await startAppServer(t, during);
  const agent = scriptedAgent('--store', tempFolder(), ...flags);
  const config = { agents: { a: agent.config }, mcpServers: { notes: { url: server.url } } };
  const gateway = await startGateway({ ...config, ...options });
  t.after(gateway.close);

  /** A page with a new conversation, or with the one that `id` names. */
  async function open(id, { servers, tools, ...more } = {}) {
    const sockets = [];
    class Socket extends WebSocket {
      constructor(...args) {
        sockets.push(super(...args));
      }
    }
    const { acpUrl: url, token } = gateway;
    const client = createClient({ url, token, WebSocket: Socket, connectionId: 'tab', ...more });
    const apps = createAppHost({ client, WebSocket: Socket, servers, tools });
    async function close() {
      client.close();
      apps.close();
      await until(() => sockets.every(({ readyState }) => readyState === WebSocket.CLOSED));
    }
    t.after(close);
    client.attend();
    const session = await (id ? client.loadSession(id) : client.newSession());
    return {
      ...{ client, apps, session, close, id: session.id },
      cut: (path) => sockets.findLast(({ url }) => url.includes(`${path}?`)).terminate(),
      /** Resolves once the gateway has the prompt, and with it everything before. */
      async send(...steps) {
        const turn = session.prompt(script(...steps));
        turn.catch(() => {});
        await until(
          () =>
            session.promptQueue.unsent.length === 0 ||
            session.saved.stored.get('queue')?.length === session.getSnapshot().queue.length,
        );
        return { turn };
      },
      calls: (count) =>
        when(
          apps,
          ({ calls }) => calls.filter((c) => c.status !== 'running').length >= count && calls,
        ),
      stored: (key) => until(() => !session.saved.stateOf(key), `${key} to be stored`),
    };
  }
  return { server, agent, gateway, open };
}

describe('a turn with no page', { concurrency: 2 }, () => {
  for (const via of ['acp', 'http']) {
    it(`calls the gateway’s servers over ${via}, and waits for permission`, async (t) => {
      const { open, server, agent } = await start(t, { flags: ['--mcp', via] });
      const [page, go] = [await open(), latch()];
      await page.send(go.step, note('one'), note('two'), ['count', 'n', 1], ['ask']);
      await page.close();
      go.open();
      await until(() => agent.count('counted'));

      const other = await open(page.id, { connectionId: 'other' });
      const calls = await other.calls(2);
      assert.deepEqual(
        calls.map((call) => [call.toolCallId, call.position, call.result.structuredContent]),
        [
          ['one', 2, { label: 'one' }],
          ['two', 4, { label: 'two' }],
        ],
      );
      const [request] = await when(other.session, (s) => s.permissions.length > 0 && s.permissions);
      other.session.answer(request.id, 'yes');
      await ended(other.session);
      assert.equal(textOf(other.session), 'saw one saw two n0 yes ');
      assert.deepEqual(
        server.runs.map(({ label }) => label),
        ['one', 'two'],
      );
      assert.doesNotMatch(JSON.stringify(server.runs.map(({ _meta }) => _meta)), /acp-elements/);
    });
  }

  it('runs the queued prompts with their context, and the page that queued them hears the end', async (t) => {
    const { open, agent } = await start(t);
    const [page, go] = [await open(), latch()];
    await page.send(go.step, ['say', 'a']);
    page.session.setContext('board', { label: 'Board', content: say('Two nodes').content });
    const { turn } = await page.send(['say', 'b']);
    await page.send(['count', 'c', 1]);
    page.cut('/acp');
    go.open();
    await until(() => agent.count('counted'));
    assert.equal(await turn, 'end_turn');
    await ended(page.session, 3);
    assert.equal(textOf(page.session), 'abc0 ');
    const prompts = page.session.getSnapshot().timeline.filter(({ role }) => role === 'user');
    assert.deepEqual(
      prompts.map(({ context }) => context),
      [undefined, ['Board'], undefined],
    );
    assert.equal(agent.count('session/prompt'), 3);
  });

  it('holds the queue after a turn that fails', async (t) => {
    const { open, agent, gateway } = await start(t);
    const [page, go] = [await open(), latch()];
    await page.send(go.step, ['fail', 'No credit']);
    await page.send(['say', 'later']);
    await page.close();
    go.open();
    const wire = await Wire.open(gateway);
    const statusOf = async () => JSON.stringify(await wire.request('session/list'));
    await until(async () => /unread/.test(await statusOf()));
    const { session } = await open(page.id);
    assert.deepEqual(
      session.getSnapshot().queue.map(({ held }) => held),
      [true],
    );
    assert.equal(agent.count('session/prompt'), 1);
  });

  it('tells the agent why a page’s tool cannot run, and is stopped at limits.unattendedMs', async (t) => {
    const { open, agent } = await start(t, { limits: { unattendedMs: 1500 } });
    const tools = [{ name: 'scroll', description: '', execute: () => assert.fail() }];
    const [page, go] = [await open(undefined, { tools }), latch()];
    await page.send(go.step, ['use', 'page', 'scroll', { label: 's' }], ['ask']);
    await page.close();
    go.open();
    await until(() => !agent.pids().some(isAlive));
    const { session } = await open(page.id);
    assert.match(textOf(session), /^This runs in the user’s browser page.* not run/);
    assert.match((await ended(session)).problem.message, /limits\.unattendedMs/);
  });

  it('gives each of two turns in one process its own App', async (t) => {
    const { open, agent } = await start(t);
    const [page, go] = [await open(), latch()];
    const second = await page.client.newSession();
    second.prompt(script(go.step, note('second'), ['count', 'n', 1])).catch(() => {});
    await page.send(go.step, note('first'), ['count', 'n', 1]);
    await page.close();
    go.open();
    await until(() => agent.count('counted') === 2);
    for (const [id, label] of [
      [page.id, 'first'],
      [second.id, 'second'],
    ]) {
      const calls = await (await open(id, { connectionId: label })).calls(1);
      assert.deepEqual(
        calls.map((call) => call.arguments),
        [{ label }],
      );
    }
  });

  it('keeps a server’s question for the next page', async (t) => {
    const requestedSchema = { type: 'object', properties: { name: { type: 'string' } } };
    const { open, server } = await start(t, {
      async during(_, { send }) {
        const params = { message: 'Whose note?', requestedSchema };
        send({ id: 'q', method: 'elicitation/create', params });
        return say((await until(() => server.answers[0])).result.content.name);
      },
    });
    const page = await open();
    await page.send(note('asks'));
    await when(page.client, ({ elicitations }) => elicitations[0]);
    page.cut('/acp/mcp');
    await page.close();
    const { client, session } = await open(page.id);
    const question = await when(client, ({ elicitations }) => elicitations[0]);
    assert.deepEqual([question.server, question.message], ['notes', 'Whose note?']);
    client.answerElicitation(question.id, { action: 'accept', content: { name: 'Ada' } });
    await ended(session);
    assert.equal(textOf(session), 'Ada ');
  });
});

describe('a call to one of the gateway’s servers', { concurrency: 2 }, () => {
  it('goes through the page’s sidecar, and outlives each way of losing that', async (t) => {
    let held;
    const { open, server } = await start(t, { during: () => held });
    let page = await open();
    const faults = {
      none: () => {},
      relay: () => page.cut('/acp/mcp'),
      acp: () => page.cut('/acp'),
      reload: async () => (await page.close(), (page = await open(page.id))),
      takeover: async () => (page = await open(page.id, { connectionId: 'other' })),
    };
    const labels = Object.keys(faults);
    for (const [index, label] of labels.entries()) {
      const sent = [];
      held = gate();
      page.apps.onTraffic(({ message }) => sent.push(message.method));
      await page.send(note(label));
      await until(() => server.count(label));
      await until(() => sent.includes('tools/call'), 'the sidecar’s own request');
      await faults[label]();
      held.open();
      await ended(page.session, index + 1);
    }
    assert.equal(textOf(page.session), labels.map((label) => `saw ${label} `).join(''));
    assert.deepEqual(
      server.runs.map(({ label }) => label),
      labels,
    );
    const calls = await page.calls(labels.length);
    assert.deepEqual(
      calls.map(({ result }) => result.structuredContent.label),
      labels,
    );
  });

  it('with no App runs once and reaches the page’s sidecar, also if it is slow, fails or embeds one', async (t) => {
    const held = gate();
    const resource = { uri: 'ui://notes/inline', mimeType: 'text/html', text: '<p>Hi</p>' };
    const results = {
      slow: held,
      fails: { ...say('no'), isError: true },
      embeds: { content: [...say('see').content, { type: 'resource', resource }] },
    };
    const { open, server } = await start(t, { during: (label) => results[label] });
    const page = await open();
    const seen = new Set();
    page.apps.onTraffic(({ message }) => seen.add(message.params?.arguments?.label));
    const use = async (label) => (await page.send(['use', 'notes', 'plain', { label }])).turn;
    await use('quick');
    await until(() => seen.has('quick'), 'the sidecar to follow');

    const slow = use('slow');
    await until(() => seen.has('slow'));
    held.open();
    await slow;
    await use('fails');
    await use('embeds');
    assert.match(textOf(page.session), /saw quick saw slow no see/);
    assert.ok(seen.has('fails'));
    assert.deepEqual(
      (await page.calls(1)).map((call) => call.resourceUri),
      [resource.uri],
    );
    assert.equal(server.runs.length, 4);
  });

  it('with an App is started by the page’s sidecar, and one with none before it', async (t) => {
    const { open, server } = await start(t, { during: () => seen });
    const page = await open();
    const { sidecar } = page.apps;
    const handle = sidecar.handle.bind(sidecar);
    const runsBefore = [];
    let seen;
    sidecar.handle = async (request, context) => {
      if (request.method === 'tools/call') {
        const { label } = request.params.arguments;
        if (label === 'plain') await until(() => server.count(label));
        runsBefore.push(server.count(label));
        seen.open();
      }
      return handle(request, context);
    };
    for (const name of ['note', 'plain']) {
      seen = gate();
      await (
        await page.send(['use', 'notes', name, { label: name }])
      ).turn;
    }
    assert.deepEqual(runsBefore, [0, 1]);
  });

  it('from an App or the launcher outlives a cut too, and the launcher’s a reload', async (t) => {
    let held = gate();
    const { open, server } = await start(t, { during: () => held });
    const page = await open();
    const call = (label) => ({ server: 'notes', tool: 'note', name: 'note', arguments: { label } });
    await page.apps.launch(call('launched'), page.session);
    const asked = page.apps.sidecar.appRequest('notes', 'tools/call', call('asked'));
    await until(() => server.runs.length === 2);
    page.cut('/acp/mcp');
    held.open();
    assert.deepEqual((await asked).structuredContent, { label: 'asked' });
    assert.deepEqual((await page.calls(1))[0].result.structuredContent, { label: 'launched' });

    held = gate();
    const id = await page.apps.launch(call('reloaded'), page.session);
    await until(() => server.count('reloaded') && page.session.saved.stored.has(`app/${id}`));
    page.cut('/acp/mcp');
    await page.close();
    const again = await open(page.id);
    await when(again.apps, ({ calls }) => calls[1]?.status === 'running');
    held.open();
    assert.deepEqual((await again.calls(2))[1].result.structuredContent, { label: 'reloaded' });
    assert.equal(server.runs.length, 3);
  });

  it('ends at the server when the user stops the turn, or gives up on the call', async (t) => {
    const { open, server } = await start(t, { during: () => gate() });
    const page = await open();
    await page.send(note('stopped'));
    await until(() => server.count('stopped'));
    page.session.cancel();
    await ended(page.session);

    page.apps.sidecar.setSilenceLimit(1);
    await page.send(note('silent'));
    await until(() => server.count('silent'));
    page.apps.sidecar.cancel((await when(page.apps, ({ silent }) => silent[0])).id);
    await ended(page.session, 2);
    assert.match(textOf(page.session), /The user cancelled this call/);
    await until(() => server.runs.every(({ response }) => response.closed));
    assert.deepEqual(
      (await page.calls(2)).map(({ status }) => status),
      ['cancelled', 'cancelled'],
    );
  });

  it('is never made in place of a page’s own server of the same name', async (t) => {
    const { open, server } = await start(t);
    const notes = () =>
      scriptedInPage({
        'tools/list': () => ({ tools: [tool('note')] }),
        'tools/call': () => ({ ...say('refused'), isError: true }),
      });
    const page = await open(undefined, { servers: { notes } });
    await (
      await page.send(note('mine'))
    ).turn;
    assert.deepEqual([textOf(page.session), server.runs], ['refused ', []]);
  });

  it('is made for a server whose name is also that of a member of Object', async (t) => {
    const server = await startAppServer(t);
    const { open, agent } = await start(t, { mcpServers: { constructor: { url: server.url } } });
    const [page, go] = [await open(), latch()];
    await page.send(go.step, ['use', 'constructor', 'note', { label: 'one' }], ['count', 'n', 1]);
    await page.close();
    go.open();
    await until(() => agent.count('counted'));
    assert.equal(server.runs.length, 1);
  });

  it('with no App goes to a server that the page has since put in its place', async (t) => {
    const { open, server } = await start(t);
    const page = await open();
    const use = async (label) => (await page.send(['use', 'notes', 'plain', { label }])).turn;
    await use('before');
    const notes = () =>
      scriptedInPage({
        'tools/list': () => ({ tools: [tool('plain')] }),
        'tools/call': () => say('mine'),
      });
    page.apps.setServers({ notes });
    await when(page.apps, ({ servers }) => servers[0]?.tools.length === 1);
    await use('after');
    assert.deepEqual([textOf(page.session), server.runs.length], ['saw before mine ', 1]);
  });
});

describe('another browser', { concurrency: 2 }, () => {
  it('lists and opens an App that was launched before any prompt, after a restart', async (t) => {
    const shared = { dataDir: tempFolder(), cwd: tempFolder() };
    const before = await start(t, shared);
    const page = await before.open();
    const launched = { server: 'notes', tool: 'note', arguments: { label: 'own' } };
    const id = await page.apps.launch(launched, page.session);
    await page.calls(1);
    for (let n = 1; n <= 100; n++) page.apps.setViewState(id, { n });
    page.apps.setStorage(id, { text: 'kept' });
    page.session.setContext(id, { label: 'Note', content: say('Unsent').content });
    await until(() => page.session.saved.stored.get(`view/${id}`)?.storage);
    await page.stored('context');
    await page.close();
    await before.gateway.close();

    const { open, server } = await start(t, shared);
    const { client, session, calls } = await open(page.id);
    const [{ viewState, storage, result }] = await calls(1);
    assert.deepEqual([viewState, storage], [{ n: 100 }, { text: 'kept' }]);
    assert.deepEqual([result.structuredContent, server.runs], [{ label: 'own' }, []]);
    assert.deepEqual(
      session.getSnapshot().context.map(({ label }) => label),
      ['Note'],
    );
    const titles = async () => (await client.listSessions({ refresh: true })).map((s) => s.title);
    assert.deepEqual(await titles(), ['Note']);
    assert.equal(await session.prompt('[]'), 'end_turn');
    assert.deepEqual(await titles(), ['[]']);
  });

  it('changes the queue and an App, and the first follows when it takes the conversation back', async (t) => {
    const { open } = await start(t);
    const page = await open();
    page.session.promptQueue.holdsOnFailure = true;
    await page.send(note('shared'), ['hang']);
    await page.send(['say', 'removed']);
    await page.send(['say', 'kept']);
    const [{ id }] = await page.calls(1);

    const other = await open(page.id, { connectionId: 'other' });
    other.session.unqueue(other.session.getSnapshot().queue[0].id);
    await other.calls(1);
    other.apps.setViewState(id, { by: 'other' });
    await Promise.all([other.stored('queue'), other.stored(`view/${id}`)]);

    await page.client.loadSession(page.id);
    const { queue } = page.session.getSnapshot();
    assert.deepEqual(
      queue.map(({ content }) => content[0].text),
      [script(['say', 'kept'])],
    );
    const [edited, ...others] = page.apps.getSnapshot().calls;
    assert.deepEqual([edited.viewState, others], [{ by: 'other' }, []]);
    assert.notEqual(edited.id, id, 'its App starts again');
  });

  it('is told of an App of which nothing is stored', async (t) => {
    const { open } = await start(t);
    const page = await open();
    const old = { toolCallId: 'old', title: 'notes_note', status: 'completed' };
    await (
      await page.send(['update', { sessionUpdate: 'tool_call', ...old }], note('new'))
    ).turn;
    const { apps } = await open(page.id);
    const missing = await when(apps, (state) => state.missing.length > 0 && state.missing);
    assert.deepEqual(
      missing.map(({ toolCallId }) => toolCallId),
      ['old'],
    );
  });

  it('cannot save what the gateway does not keep, or to a conversation that it does not hold', async (t) => {
    const wire = await Wire.open((await start(t)).gateway);
    const sessionId = await wire.create();
    const save = (params) => wire.request('_acp-elements/save', { sessionId, ...params });
    await assert.rejects(save({ key: 'other', value: 1 }), hasProblem('bad-request'));
    await assert.rejects(save({ key: 'queue', value: [{ id: 1 }] }), hasProblem('bad-request'));
    await assert.rejects(save({ sessionId: 'x', key: 'context' }), hasProblem('session-not-open'));
  });
});
