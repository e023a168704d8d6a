import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, it } from 'node:test';
import { script, scriptedAgent } from '../../fixtures/gateway/harness.js';
import { until } from '../../support/until.js';
import { startChatGateway, Tab } from './rig.js';

/** A tab whose code loads until `load` is called, and whose agent has started meanwhile. */
async function loading(t, options) {
  const agent = scriptedAgent();
  const gateway = await startChatGateway({ agents: { a: agent.config } });
  let load;
  const loaded = new Promise((resolve) => (load = resolve));
  const tab = new Tab(gateway, { token: 'ada.1', preload: () => loaded, ...options });
  t.after(() => (tab.store.close(), gateway.close()));
  const connecting = tab.store.connect();
  await until(() => agent.pids().length === 1);
  return { tab, agent, gateway, load: () => (load(), connecting) };
}

const acpSockets = ({ sockets }) => sockets.filter(({ url }) => url.includes('/acp?'));

describe('while the client’s code loads', { concurrency: 3 }, () => {
  for (const token of ['ada.1', async () => 'ada.1']) {
    it(`the agent starts, and its socket is the client’s: a token ${typeof token}`, async (t) => {
      const { tab, agent, load } = await loading(t, { token });
      await load();
      assert.equal(await tab.store.prompt(script(['say', 'Hello'])), 'end_turn');
      assert.deepEqual([acpSockets(tab).length, agent.pids().length], [1, 1]);
    });
  }

  it('a socket that drops is replaced, and its agent is kept', async (t) => {
    const { tab, agent, load } = await loading(t);
    await once((tab.sockets[0].terminate(), tab.sockets[0]), 'close');
    await load();
    assert.deepEqual([tab.state.status, agent.pids().length], ['ready', 1]);
  });

  it('a user who signs in gets nothing of the one before', async (t) => {
    const { tab, gateway, load } = await loading(t);
    const closed = once(tab.sockets[0], 'close');
    tab.setToken('bob.1');
    await Promise.all([load(), closed]);
    const bob = await Tab.open(t, gateway, { token: 'bob.2' });
    assert.equal(tab.state.user, bob.state.user);
  });

  it('a store that closes leaves no socket', async (t) => {
    const { tab, load } = await loading(t);
    const closed = once(tab.sockets[0], 'close');
    tab.store.close();
    await Promise.all([assert.rejects(load(), /was closed/), closed]);
    assert.equal(tab.sockets.length, 1);
  });
});
