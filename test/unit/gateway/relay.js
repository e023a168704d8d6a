import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { scriptedAgent, Wire } from '../../fixtures/gateway/harness.js';
import { say, serveScripted } from '../../fixtures/mcp/scripted.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

/** Its tool answers with the roots that it is given. */
async function start(t, options) {
  const call = ({ inputResponses }) =>
    inputResponses
      ? say(inputResponses.r.roots.map(({ uri }) => uri).join())
      : { resultType: 'input_required', inputRequests: { r: { method: 'roots/list' } } };
  const { url } = await serveScripted(t, { 'tools/call': call }, { modern: true });
  const agents = { a: scriptedAgent().config };
  const gateway = await startGateway({ agents, mcpServers: { files: { url } }, ...options });
  t.after(gateway.close);
  return gateway;
}

const openRelay = (gateway, options) =>
  new Wire({ ...gateway, acpUrl: `${gateway.acpUrl}/mcp` }, options).opened;

async function callTool({ socket }) {
  const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'go' } };
  socket.send(JSON.stringify({ channel: 1, open: 'files' }));
  socket.send(JSON.stringify({ channel: 1, message }));
  const [data] = await once(socket, 'message');
  return JSON.parse(data).message.result.content[0].text;
}

describe('the relay’s sockets', { concurrency: true }, () => {
  it('hold no slot for long while they ask nothing of a server', async (t) => {
    const authenticate = (_, token) => ({ id: token });
    const gateway = await start(t, { authenticate, limits: { maxProcesses: 15 } });
    const busy = await openRelay(gateway, { token: 'ann' });
    const root = await callTool(busy);
    const silent = await Promise.all(
      Array.from({ length: 14 }, () => openRelay(gateway, { token: 'bob' })),
    );
    silent[1].socket.send('{}');
    silent[2].socket.send('{"channel":1,"open":"files"}');

    assert.equal(await callTool(await openRelay(gateway, { token: 'cy' })), root);
    for (let others = 1; others < silent.length; others++) {
      await until(async () => {
        const other = await openRelay(gateway, { token: 'cy' });
        return (await Promise.race([callTool(other), other.closed])) === root;
      }, 'another user to be let in');
    }
    assert.deepEqual(await Promise.all(silent.map(({ closed }) => closed)), Array(14).fill(4000));
    assert.equal(await callTool(busy), root);
  });

  it('reach servers whose root is the user’s folder, and then the conversation’s', async (t) => {
    const gateway = await start(t);
    const wire = await Wire.open(gateway);
    const relay = await openRelay(gateway, { id: wire.id });
    assert.equal(await callTool(relay), pathToFileURL(gateway.cwd).href);
    const cwd = join(gateway.cwd, 'project');
    mkdirSync(cwd);
    await wire.create({ cwd });
    assert.equal(await callTool(relay), pathToFileURL(cwd).href);
  });
});
