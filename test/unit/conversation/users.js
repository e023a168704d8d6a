import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { createConversation } from '../../../src/conversation/conversation.ts';
import { script } from '../../fixtures/gateway/harness.js';
import { startChatGateway, Tab } from './rig.js';

const ASK = script([
  'request',
  'session/request_permission',
  {
    toolCall: { toolCallId: 'c', title: 'Edit', kind: 'edit', locations: [{ path: '/secret' }] },
    options: ['allow_once', 'allow_always'].map((kind) => ({ kind, optionId: kind, name: kind })),
  },
]);

/** All that a state would put on the screen. */
function visible({ session, draft, queue, answers, history, activity, title, context }) {
  const { timeline } = session?.getSnapshot() ?? {};
  return JSON.stringify([timeline, draft, queue, answers, history, activity, title, context]);
}

describe('one user never sees another’s', { concurrency: 3 }, () => {
  let gateway;
  before(async () => (gateway = await startChatGateway()));
  after(() => gateway.close());

  /** A tab with something of each kind that is kept for a user. */
  async function used(t, token) {
    const tab = await Tab.open(t, gateway, { token });
    tab.store.chooseAgent('b');
    await tab.store.prompt('secret prompt');
    const turn = tab.store.prompt(ASK);
    const { id } = await tab.until(({ permissions }) => permissions[0]);
    tab.state.session.answer(id, 'allow_always');
    await turn;
    await tab.state.client.listSessions();
    tab.store.setDraft('secret draft');
    return tab;
  }

  const changes = {
    'a new token': async (tab, token) => tab.setToken(token),
    'a new token function': async (tab, token) => tab.setToken(async () => token),
    'a reload': (tab, token) => tab.reload({ token }),
  };
  for (const [index, [name, change]] of Object.entries(changes).entries()) {
    it(`${name} gives each user their own conversation, draft, agent and answers`, async (t) => {
      const tab = await used(t, `ada${index}.1`);
      const [id, user] = [tab.id, tab.state.user];
      await change(tab, `bob${index}.1`);
      await tab.store.prompt('his');
      assert.notEqual(tab.state.user, user);
      assert.deepEqual([tab.state.agent, tab.messages('user')], ['a', ['his']]);
      await tab.state.client.listSessions();
      assert.doesNotMatch(visible(tab.state), /secret/);

      await change(tab, `ada${index}.2`);
      await tab.until(({ session, status }) => session?.id === id && status === 'ready');
      const { agent, draft, answers } = tab.state;
      assert.deepEqual([agent, draft, answers.length], ['b', 'secret draft', 1]);
      assert.deepEqual(tab.messages('user'), ['secret prompt', ASK]);
    });
  }

  it('no state of a page that loads with another token holds the first user’s', async (t) => {
    const tab = await used(t, 'cat.1');
    tab.unload();
    tab.store = createConversation({ ...tab.options, token: 'dan.1' });
    const states = [];
    tab.store.subscribe((state) => states.push(visible(state)));
    await tab.store.connect();
    assert.doesNotMatch(states.join(), /secret/);
  });

  it('a refreshed token changes nothing, and a refused one clears the screen', async (t) => {
    const tab = await Tab.open(t, gateway, { token: 'eve.1' });
    const turn = await tab.hold();
    tab.store.setDraft('secret draft');
    const before = tab.state;
    tab.setToken('eve.2');
    await tab.store.connect();
    const { session, client, status, draft } = tab.state;
    assert.ok(session === before.session && client === before.client);
    assert.deepEqual([status, draft], ['running', 'secret draft']);
    tab.setToken('expired');
    await tab.until(({ problem }) => problem?.code === 'bad-token');
    assert.doesNotMatch(visible(tab.state), /secret|await/);
    tab.setToken('eve.3');
    await tab.until(({ session }) => session?.id === before.session.id);
    assert.deepEqual([tab.state.draft, tab.messages('user')], ['secret draft', [turn.text]]);
  });

  it('a record of the first release goes only to the owner of its conversation', async (t) => {
    const tab = await Tab.open(t, gateway, { token: 'fay.1' });
    await tab.store.prompt('secret prompt');
    const record = { version: 1, connectionId: 'c', sessionId: tab.id, draft: 'secret draft' };
    tab.items.clear();
    tab.items.set(
      `acp-elements:${JSON.stringify([gateway.acpUrl, '', '', ''])}:0`,
      JSON.stringify(record),
    );
    await tab.reload({ token: 'gus.1' });
    assert.doesNotMatch(visible(tab.state), /secret/);
    assert.deepEqual(tab.state.notices, []);
    await tab.reload({ token: 'fay.1' });
    assert.deepEqual([tab.id, tab.state.draft], [record.sessionId, 'secret draft']);
  });
});
