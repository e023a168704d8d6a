import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import * as ag from '../../fixtures/ag-ui/harness.js';
import { startGateway } from '../../support/gateway.js';

// The runtime reads this as it loads, and else reports to its maker.
process.env.COPILOTKIT_TELEMETRY_DISABLED = 'true';
const { copilotListener } = await import('../../../examples/copilotkit/runtime.js');

test('an App’s request passes a CopilotRuntime while a run is going', async (t) => {
  const mcpServers = { cards: ag.cardsServer };
  const gateway = await startGateway({ agents: { a: ag.scriptedAgent }, mcpServers });
  const server = createServer(copilotListener(gateway)).listen(0, '127.0.0.1');
  t.after(() => (server.close().closeAllConnections(), gateway.close()));
  await once(server, 'listening');
  const runtime = { url: `http://127.0.0.1:${server.address().port}`, token: 'of the site' };
  const run = async (runId, fields) => {
    const input = { threadId: 't', runId, messages: [], tools: [], context: [], state: {} };
    const path = '/api/copilotkit/agent/default/run';
    return ag.eventsOf(await ag.send(runtime, 'POST', path, { ...input, ...fields }));
  };
  const status = async () => (await ag.ok(gateway, 'GET', '/v2/tasks/t')).status;

  const turn = await run('turn', { messages: [{ id: 'm', role: 'user', content: 'stubborn' }] });
  await ag.readUntil(turn, ({ type }) => type === 'TEXT_MESSAGE_CONTENT');
  const ask = async (method, params) => {
    const forwardedProps = { __proxiedMCPRequest: { serverId: 'cards', method, params } };
    const events = await ag.readUntil(await run(method, { forwardedProps }));
    await ag.verify(events);
    return events.at(-1).result;
  };
  const [called, read] = await Promise.all([
    ask('tools/call', { name: 'count' }),
    ask('resources/read', { uri: 'ui://cards/card.html' }),
  ]);
  assert.deepEqual([called.content[0].text, read.contents[0].text], ['0', '<p>A card</p>']);
  assert.equal(await status(), 'running');
  await ag.ok(gateway, 'POST', '/v2/tasks/t/stop');
  assert.equal((await ag.readUntil(turn)).at(-1).type, 'RUN_FINISHED');
});
