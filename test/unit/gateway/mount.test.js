// Against the build, which has the stdio shim.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import express from 'express';
import { createServer as createVite } from 'vite';
import { WebSocket } from 'ws';
import { createGateway } from '../../../dist/lib/gateway.js';
import { createClient } from '../../../src/session/client.ts';
import { http, script, scriptedAgent, tempFolder } from '../../fixtures/gateway/harness.js';

function mountable(t, agent) {
  const agents = { a: agent.config };
  const gateway = createGateway({
    path: '/agent',
    agents,
    dataDir: tempFolder(),
    logLevel: 'silent',
  });
  t.after(gateway.close);
  return gateway;
}

/** Has the agent call a tool of the page, and checks that the host keeps its own routes. */
async function exercise(server, { token }) {
  const url = `http://127.0.0.1:${server.address().port}`;
  assert.match((await http(`${url}/`)).text, /the host/);
  assert.equal((await http(`${url}/agent/health`)).status, 200);
  assert.equal((await http(`${url}/agent?token=t`)).headers.location, '/agent/?token=t');
  assert.match((await http(`${url}/agent/`)).text, /src="acp-elements\/acp-elements\.js"/);
  assert.equal((await http(`${url}/agent/acp`, { upgrade: true })).status, 401);

  const client = createClient({ url: `${url}/agent/acp`, token, WebSocket });
  const results = {
    'server/discover': { supportedVersions: ['2026-07-28'], capabilities: { tools: {} } },
    initialize: { capabilities: { tools: {} }, serverInfo: { name: 'page', version: '1' } },
    'tools/call': { content: [{ type: 'text', text: 'from the page' }] },
  };
  client.provide({
    servers: async () => ['page'],
    handle: async ({ method }) => ({ result: results[method] ?? {} }),
  });
  try {
    const session = await client.newSession();
    await session.prompt(script(['call', 'draw']));
    const answer = session.getSnapshot().timeline.find(({ role }) => role === 'agent');
    assert.match(answer.content[0].text, /from the page/);
  } finally {
    client.close();
  }
  return url;
}

describe('under a path of an existing server', { concurrency: true }, () => {
  it('Express, with an agent that needs the HTTP tunnel', async (t) => {
    const gateway = mountable(t, scriptedAgent('--mcp', 'http'));
    const app = express().use('/agent', gateway.handle);
    app.use((request, response) => response.send('the host'));
    const server = app.listen(0, '127.0.0.1').on('upgrade', gateway.upgrade);
    t.after(() => server.close());
    await once(server, 'listening');
    const url = await exercise(server, gateway);
    for (const path of ['/agent/other', '/agents/health', '/health']) {
      assert.equal((await http(url + path)).text, 'the host');
    }
  });

  it('Vite, with an agent that needs the stdio shim', async (t) => {
    const gateway = mountable(t, scriptedAgent('--mcp', 'stdio'));
    const root = tempFolder();
    writeFileSync(join(root, 'index.html'), 'the host');
    const plugin = {
      name: 'acp-elements',
      configureServer({ middlewares, httpServer }) {
        middlewares.use(gateway.handle);
        httpServer.on('upgrade', gateway.upgrade).on('close', gateway.close);
      },
    };
    const server = { host: '127.0.0.1', port: 0, watch: null };
    const vite = await createVite({
      root,
      configFile: false,
      logLevel: 'silent',
      server,
      plugins: [plugin],
    });
    t.after(() => vite.close());
    await vite.listen();
    const url = await exercise(vite.httpServer, gateway);

    const hot = new WebSocket(`${url}/?token=${vite.config.webSocketToken}`, 'vite-hmr');
    assert.match(String((await once(hot, 'message'))[0]), /connected/);
    hot.close();
  });
});
