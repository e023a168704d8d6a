import assert from 'node:assert/strict';
import { test } from 'node:test';
import { WebSocket } from 'ws';
import { createAppHost } from '../../../src/apps/host.ts';
import { createClient } from '../../../src/session/client.ts';
import { script } from '../../fixtures/ag-ui/harness.js';
import { scriptedAgent, tempFolder } from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { when, withCode } from '../../support/session.js';

/** `ada.1` and `ada.2` are two tokens of one user. */
const authenticate = (_, token) => (token?.includes('.') ? { id: token.split('.')[0] } : null);

async function start(t, options, token) {
  const agent = scriptedAgent();
  const gateway = await startGateway({ agents: { a: agent.config }, ...options });
  const sockets = [];
  class Socket extends WebSocket {
    constructor(...args) {
      super(...args);
      sockets.push(this);
    }
  }
  const url = gateway.acpUrl;
  const client = createClient({ url, WebSocket: Socket, token: token ?? gateway.token });
  t.after(() => (client.close(), gateway.close()));
  await client.connect();
  return { agent, gateway, client, sockets, user: client.getSnapshot().gateway.user };
}

test('the id outlasts a restart with a new token, and depends on a key in dataDir', async (t) => {
  const dataDir = tempFolder();
  const [first, elsewhere] = await Promise.all([start(t, { dataDir }), start(t)]);
  await first.gateway.close();
  const second = await start(t, { dataDir });
  assert.notEqual(second.gateway.token, first.gateway.token);
  assert.match(first.user, /^[\w-]{22}$/);
  assert.equal(second.user, first.user);
  assert.notEqual(elsewhere.user, first.user);
});

test('a refreshed token is the same user, and another user’s closes the conversations', async (t) => {
  let token = 'ada.1';
  const { agent, client, sockets, user } = await start(t, { authenticate }, () => token);
  const session = await client.newSession();
  await client.listSessions();
  assert.deepEqual([await client.identify(), sockets.length], [user, 1]);
  token = 'ada.2';
  assert.equal(await client.identify(), user);
  token = 'expired';
  await assert.rejects(client.identify(), withCode('bad-token'));
  token = 'bob.1';
  const bob = await client.identify();
  assert.notEqual(bob, user);
  assert.deepEqual([agent.count('started'), client.getSnapshot().status], [1, 'ready']);

  sockets[0].terminate();
  await when(client, ({ status }) => status === 'reconnecting');
  await assert.rejects(session.prompt('Hers'), withCode('user-changed'));
  const { gateway, sessions, history } = await when(client, (s) => s.status === 'ready' && s);
  assert.deepEqual([gateway.user, sessions, history], [bob, [], undefined]);
});

test('the gateway’s MCP servers are reached as the new user too', async (t) => {
  let token = 'ada.1';
  const admitted = [];
  const options = {
    mcpServers: { counter: script('../release/counter-server.js') },
    authenticate({ url }, given) {
      if (url.startsWith('/acp/mcp')) admitted.push(given);
      return authenticate(undefined, given);
    },
  };
  const { client, sockets, user } = await start(t, options, () => token);
  const apps = createAppHost({ client, WebSocket });
  t.after(() => apps.close());
  const launch = () => apps.launch({ server: 'counter', tool: 'show', arguments: { label: 'a' } });
  await launch();
  token = 'bob.1';
  sockets[0].terminate();
  await when(client, ({ gateway }) => gateway.user !== user);
  await launch();
  assert.deepEqual(admitted, ['ada.1', 'bob.1']);
});
