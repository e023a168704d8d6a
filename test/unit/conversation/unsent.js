import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { createConversation } from '../../../src/conversation/conversation.ts';
import { createClient } from '../../../src/session/client.ts';
import { createMockAgent } from '../../../src/testing/mock-agent.ts';
import { streamPair } from '../../../src/transport/streams.ts';
import { script, tempFolder } from '../../fixtures/gateway/harness.js';
import { gate, withCode } from '../../support/session.js';
import { chatAgent, startChatGateway, Tab, textsOf } from './rig.js';

const context = (text) => ({ label: 'Board', content: [{ type: 'text', text }] });
const contextOf = ({ state }) => textsOf(state.context);
const ADDED = script(['report', 'added']);
const SETTINGS = script(['report', 'settings']);

describe('nothing typed is lost or sent twice', { concurrency: 3 }, () => {
  let gateway;
  before(async () => (gateway = await startChatGateway()));
  after(() => gateway.close());

  const trips = {
    'a reload': { there: (tab) => tab.reload() },
    'a new conversation': {
      there: ({ store }) => store.open(undefined, { keepRunning: true }),
      back: ({ store }, id) => store.open(id, { keepRunning: true }),
    },
    'a new conversation and a reload': {
      there: (tab) => tab.store.open(undefined, { keepRunning: true }).then(() => tab.reload()),
      back: ({ store }, id) => store.open(id, { keepRunning: true }),
    },
    'another agent': {
      there: ({ store }) => (store.chooseAgent('b'), store.connect()),
      back: ({ store }) => (store.chooseAgent('a'), store.connect()),
    },
  };
  for (const [name, { there, back }] of Object.entries(trips)) {
    it(`queued prompts and the draft stay with their conversation over ${name}`, async (t) => {
      const tab = await Tab.open(t, gateway);
      const { id } = tab;
      const turn = await tab.hold();
      tab.send('one');
      tab.send('two');
      tab.store.setDraft('half a thought');
      await tab.until(({ session }) => session.getSnapshot().queue.length === 2);
      await there(tab);
      if (back) {
        assert.deepEqual([tab.state.draft, tab.state.queue, tab.messages('user')], ['', [], []]);
        await back(tab, id);
      }
      assert.deepEqual(
        [tab.id, tab.state.status, tab.state.draft],
        [id, 'running', 'half a thought'],
      );
      assert.deepEqual(textsOf(tab.state.queue), ['one', 'two']);
      turn.open();
      tab.store.sendHeld();
      await tab.until(({ status, queue }) => status === 'ready' && queue.length === 0);
      assert.deepEqual(tab.messages('user'), [turn.text, 'one', 'two']);
    });
  }

  it('a conversation that is left and stopped holds its prompts for the user', async (t) => {
    const tab = await Tab.open(t, gateway);
    const { id } = tab;
    const turn = await tab.hold();
    tab.send('one');
    await tab.store.open();
    await tab.store.open(id);
    await tab.idle();
    assert.deepEqual([textsOf(tab.state.queue), tab.messages('user')], [['one'], [turn.text]]);
  });

  for (const hasArrived of [true, false]) {
    it(`Stop while offline gives back only a prompt that never ran (arrived: ${hasArrived})`, async (t) => {
      const tab = await Tab.open(t, gateway);
      const { client } = tab.state;
      const stop = client.on('wire', ({ message }) => {
        if (message.method !== 'session/prompt') return;
        stop();
        if (hasArrived) tab.deafen();
        else tab.cut();
      });
      const stopTwice = () => [tab.store.stop(), tab.store.stop()];
      tab.store.subscribe(({ status }) => status === 'reconnecting' && setImmediate(stopTwice));
      tab.send('once');
      if (hasArrived) {
        const other = await Tab.open(t, gateway, { token: tab.options.token });
        await other.until(async ({ client }) => (await client.listSessions({ refresh: true }))[0]);
        tab.cut();
      }
      await tab.until(({ status }) => status === 'reconnecting');
      await tab.idle();
      assert.deepEqual(
        [tab.messages('user'), tab.state.draft],
        hasArrived ? [['once'], ''] : [[], 'once'],
      );
    });
  }

  it('a prompt that was sent and never ran is not overtaken by the stored queue', async (t) => {
    const [asked, verdict] = [gate(), gate()];
    let refusals = 1;
    const own = await startChatGateway({
      async onPrompt({ prompt }) {
        if (prompt[0].text !== 'one' || refusals-- === 0) return;
        asked.open();
        await verdict;
        throw new Error('Not now.');
      },
    });
    t.after(() => own.close());
    const tab = await Tab.open(t, own);
    const { session } = tab.state;
    await tab.store.prompt('first');
    tab.send('one');
    tab.send('two');
    await asked;
    await tab.until(() => session.saved.stored.get('queue')?.length);
    tab.deafen();
    verdict.open();
    tab.cut();
    tab.unload();
    const other = await Tab.open(t, own, { token: tab.options.token, sessionId: session.id });
    other.store.sendHeld();
    await other.until(() => other.messages('agent').includes('two'));
    assert.deepEqual(other.messages('user'), ['first', 'one', 'two']);
  });

  it('an App’s queued message has the context of the moment that it was sent', async (t) => {
    const tab = await Tab.open(t, gateway);
    const { session } = tab.state;
    const turn = await tab.hold();
    session.setContext('app', context('then'));
    session.prompt(ADDED, { origin: { app: 'Board' } }).catch(() => {});
    session.setContext('app', context('now'));
    await tab.reload();
    turn.open();
    await tab.until(() => tab.messages('agent').length > 0);
    assert.equal(JSON.parse(tab.messages('agent')[0]).at(-1).text, 'then');
    assert.deepEqual(contextOf(tab), ['now']);
  });

  it('unsent context outlasts a reload, a switch, and a prompt that is refused or fails', async (t) => {
    const tab = await Tab.open(t, gateway, { onPrompt: ({ text }) => text !== 'refused' });
    const { id } = tab;
    await tab.store.prompt('first');
    tab.state.session.setContext('app', context('kept'));
    await tab.reload();
    await tab.store.open();
    assert.deepEqual(contextOf(tab), []);
    await tab.store.open(id);
    assert.equal(await tab.store.prompt('refused'), 'cancelled');
    await assert.rejects(tab.store.prompt([{ type: 'image', data: '', mimeType: 'image/png' }]));
    await assert.rejects(tab.store.prompt(script(['fail', 'No.'])));
    assert.deepEqual(contextOf(tab), ['kept']);
    await tab.store.prompt(ADDED);
    assert.equal(JSON.parse(tab.messages('agent').at(-1)).at(-1).text, 'kept');
    await tab.reload();
    assert.deepEqual(contextOf(tab), []);
  });

  it('a prompt waits for its file, and the next one waits behind it', async (t) => {
    const tab = await Tab.open(t, gateway);
    const read = gate();
    const file = Object.assign(new File([''], 'slow.txt'), { text: () => read });
    tab.store.attach([file]);
    tab.send(ADDED);
    tab.send('next');
    assert.deepEqual(textsOf(tab.state.queue), [ADDED, 'next']);
    read.open('its text');
    await tab.until(() => tab.messages('agent').length === 2);
    const [added, next] = tab.messages('agent');
    assert.deepEqual([JSON.parse(added)[0].resource.text, next], ['its text', 'next']);
  });

  it('a prompt that waits for its file stays with its agent', async (t) => {
    const tab = await Tab.open(t, gateway);
    const turn = await tab.hold();
    const read = gate();
    tab.store.attach([Object.assign(new File([''], 'slow.txt'), { text: () => read })]);
    tab.send('for a');
    tab.store.chooseAgent('b');
    tab.send('for b');
    read.open('its text');
    await tab.until(() => tab.messages('agent').length > 0);
    assert.deepEqual([tab.state.agent, tab.messages('user')], ['b', ['for b']]);
    tab.store.chooseAgent('a');
    await tab.store.connect();
    assert.deepEqual([tab.messages('user'), textsOf(tab.state.queue)], [[turn.text], ['for a']]);
  });

  it('a prompt whose file cannot be read is the draft again', async (t) => {
    const tab = await Tab.open(t, gateway);
    const text = () => Promise.reject(new Error('gone'));
    tab.store.attach([Object.assign(new File([''], 'gone.txt'), { text })]);
    tab.send('See the file');
    await tab.until(({ draft }) => draft === 'See the file');
    assert.equal(tab.state.notices[0].problem.code, 'unreadable-file');
    assert.deepEqual(tab.messages('user'), []);
  });

  it('the mode and the model are set again after a crash and after a restart', async (t) => {
    const agents = { a: chatAgent() };
    const options = { agents, dataDir: tempFolder(), cwd: tempFolder() };
    let own = await startChatGateway(options);
    t.after(() => own.close());
    const tab = await Tab.open(t, own);
    const settings = async () => {
      await tab.store.prompt(SETTINGS);
      assert.deepEqual(JSON.parse(tab.messages('agent').at(-1)), ['plan', 'large']);
      assert.deepEqual(
        [tab.state.modeId, tab.state.configOptions[0].currentValue],
        ['plan', 'large'],
      );
    };
    await tab.state.session.setMode('plan');
    await tab.state.session.setConfigOption('model', 'large');
    await assert.rejects(tab.store.prompt(script(['exit', '', 1])), withCode('agent-exited'));
    await tab.until(({ status }) => status === 'error');
    await settings();
    await own.close();
    own = await startChatGateway({ ...options, port: Number(new URL(own.url).port) });
    await settings();
  });

  it('a setting that the agent does not take back stops the next prompt, once', async (t) => {
    const tab = await Tab.open(t, gateway);
    await tab.state.session.setConfigOption('model', 'retired');
    await assert.rejects(tab.store.prompt(script(['exit', '', 1])));
    await tab.until(({ status }) => status === 'error');
    tab.send('Go on');
    await tab.until(({ notices }) => notices[0]?.problem.code === 'settings-lost');
    assert.deepEqual(
      [tab.state.draft, tab.state.configOptions[0].currentValue],
      ['Go on', 'small'],
    );
    tab.store.submit();
    await tab.until(() => tab.messages('agent').at(-1) === 'Go on');
  });

  it('the mode is set again on an endpoint that is no gateway', async (t) => {
    const modes = ['code', 'plan'].map((id) => ({ id, name: id }));
    const agent = createMockAgent({ modes });
    let connection;
    const stream = () => {
      const [ours, theirs] = streamPair();
      connection = agent.connect(theirs);
      return ours;
    };
    const client = createClient({ stream });
    t.after(() => client.close());
    const tab = await Tab.open(t, undefined, { client });
    await tab.state.session.setMode('plan');
    await tab.store.prompt('first');
    // Behind the store's back, as a new process would.
    await client.request('session/set_mode', { sessionId: tab.id, modeId: 'code' });
    const sent = [];
    client.on('wire', ({ message }) => sent.push(message.params?.modeId ?? message.method));
    connection.close();
    await tab.until(({ status }) => status !== 'ready');
    await tab.store.prompt('second');
    assert.deepEqual(
      sent.filter((one) => /^(plan|session\/prompt)$/.test(one)),
      ['plan', 'session/prompt'],
    );
  });

  it('prompts behind a failed turn wait for the user, and the error goes with the next turn', async (t) => {
    const tab = await Tab.open(t, gateway);
    const turn = await tab.hold(['fail', 'Overloaded.']);
    tab.send('one');
    tab.send('two');
    turn.open();
    await tab.until(({ status, queue }) => status === 'ready' && queue[1]?.held);
    await tab.reload();
    assert.deepEqual(
      [textsOf(tab.state.queue), tab.messages('user')],
      [['one', 'two'], [turn.text]],
    );
    assert.equal(tab.state.status, 'ready');
    tab.store.sendHeld();
    await tab.until(({ status, queue }) => status === 'ready' && queue.length === 0);
    assert.deepEqual(tab.messages('agent'), ['one', 'two']);
    assert.deepEqual([tab.state.problem, tab.state.notices], [undefined, []]);
  });

  it('prompts behind a crash wait for the user, and then run in the chosen mode', async (t) => {
    const tab = await Tab.open(t, gateway);
    await tab.state.session.setMode('plan');
    const turn = await tab.hold(['exit', '', 1]);
    tab.send(SETTINGS);
    await tab.until(({ session }) => session.getSnapshot().queue.length === 1);
    turn.open();
    await tab.until(({ status }) => status === 'error');
    await tab.store.connect();
    await tab.idle();
    assert.deepEqual([textsOf(tab.state.queue), tab.messages('user')], [[SETTINGS], [turn.text]]);
    tab.store.sendHeld();
    await tab.until(() => tab.messages('agent').length > 0);
    assert.equal(JSON.parse(tab.messages('agent')[0])[0], 'plan');
  });

  it('a store that arrives before the one that it replaces has gone gets the conversation', async (t) => {
    const tab = await Tab.open(t, gateway);
    const turn = await tab.hold(['say', 'done']);
    const { id, store: old } = tab;
    tab.send('queued');
    old.setDraft('half');
    await tab.until(({ session }) => session.getSnapshot().queue.length === 1);
    tab.store = createConversation(tab.options);
    await tab.store.connect();
    old.close();
    await tab.until(({ session }) => session?.id === id);
    turn.open();
    await tab.until(() => tab.messages('agent').length === 2);
    assert.deepEqual([tab.state.draft, tab.messages('agent')], ['half', ['done', 'queued']]);
  });

  for (const isOpen of [true, false]) {
    it(`a tab that is ${isOpen ? 'open' : 'closed'} learns that another deleted its conversation`, async (t) => {
      const tab = await Tab.open(t, gateway);
      const { id } = tab;
      await tab.store.prompt('first');
      tab.store.setDraft('half');
      const other = await Tab.open(t, gateway, { token: tab.options.token });
      if (!isOpen) tab.unload();
      await other.store.delete(id);
      if (!isOpen) await tab.reload();
      const { code } = await tab.until(({ problem, notices }) => problem ?? notices[0]?.problem);
      assert.equal(code, 'conversation-deleted');
      if (isOpen) await tab.store.open();
      assert.deepEqual(
        [tab.state.draft, tab.id === id, tab.state.status],
        ['half', false, 'ready'],
      );
    });
  }
});
