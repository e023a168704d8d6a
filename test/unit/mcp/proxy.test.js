// What passes between an agent and a server besides calls, through tunnel, sidecar and relay.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Server as Server1 } from '@modelcontextprotocol/sdk/server/index.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { inputRequired, Server as Server2 } from '@modelcontextprotocol/server';
import { createTunnel } from '../../../src/gateway/tunnel/tunnel.ts';
import { serveHttp } from '../../fixtures/mcp/http.js';
import { say, serveScripted, tool } from '../../fixtures/mcp/scripted.js';
import { until } from '../../support/until.js';
import { connected, headersOf, log, relayed, startRelay, textOf } from './rig.js';

const NOTES = 'file:///notes.txt';
const UPDATED = 'notifications/resources/updated';
const SAMPLING = { method: 'sampling/createMessage', params: { messages: [], maxTokens: 9 } };
const SAMPLE = { role: 'assistant', model: 'm', content: { type: 'text', text: 'Sunny' } };

/** Its tool logs at two levels, and asks for a sample. */
async function serve(t, generation) {
  const subscribers = new Set();
  const make = () => {
    const capabilities = { tools: {}, resources: { subscribe: true }, logging: {} };
    const Server = generation === 1 ? Server1 : Server2;
    const server = new Server({ name: 'notes', version: '1' }, { capabilities });
    const logAll = async (notify) => {
      for (const level of ['debug', 'error']) {
        await notify({ method: 'notifications/message', params: { level, data: level } });
      }
    };
    if (generation === 2) {
      server.setRequestHandler('tools/list', () => ({ tools: [tool('go')] }));
      server.setRequestHandler('tools/call', async (_, { mcpReq: { inputResponses, notify } }) => {
        if (inputResponses) return say(inputResponses.sky.content.text);
        await logAll(notify);
        return inputRequired({ inputRequests: { sky: SAMPLING } });
      });
      return server;
    }
    server.fallbackRequestHandler = async ({ method }, { sendNotification, sendRequest }) => {
      if (method === 'resources/subscribe') subscribers.add(server);
      if (method === 'resources/unsubscribe') subscribers.delete(server);
      if (method !== 'tools/call') return method === 'tools/list' ? { tools: [tool('go')] } : {};
      await logAll(sendNotification);
      return say((await sendRequest(SAMPLING, ResultSchema)).content.text);
    };
    return server;
  };
  const http = await serveHttp(generation, { make });
  t.after(http.close);
  const update = (uri) => {
    http.notify.resourceUpdated(uri);
    for (const server of subscribers) server.sendResourceUpdated({ uri }).catch(() => undefined);
  };
  return { ...http, subscribers, update };
}

async function agentOf(t, { sidecar }, capabilities) {
  const tunnel = createTunnel({ send: sidecar.handle, maxMessageBytes: 1 << 20, log });
  const declared = await tunnel.declare({ name: 'weather', serverId: 'weather' }, 'http');
  const client = new Client1({ name: 'agent', version: '1' }, { capabilities });
  t.after(() => client.close().then(tunnel.close));
  const heard = [];
  client.fallbackNotificationHandler = async (message) => heard.push(message);
  client.fallbackRequestHandler = async () => SAMPLE;
  const requestInit = { headers: headersOf(declared) };
  await client.connect(new StreamableHTTPClientTransport(new URL(declared.url), { requestInit }));
  const of = (wanted) =>
    heard.filter(({ method }) => method === wanted).map(({ params }) => params);
  return { client, of };
}

describe('an agent', { concurrency: true }, () => {
  for (const [generation, way, start] of [
    [1, 'relayed', relayed],
    [2, 'relayed', relayed],
    [1, 'of the page', connected],
  ]) {
    test(`samples for a server of SDK ${generation}, ${way}, and gets its logs and updates`, async (t) => {
      const server = await serve(t, generation);
      const page = await start(t, { url: server.url });
      const { client, of } = await agentOf(t, page, { sampling: {} });
      const go = async (agent) => textOf(await agent.callTool({ name: 'go' }));
      assert.equal(await go(client), 'Sunny');
      assert.deepEqual(of('notifications/message'), []);
      await client.setLoggingLevel('warning');
      await go(client);
      assert.deepEqual(of('notifications/message'), [{ level: 'error', data: 'error' }]);
      await assert.rejects(go((await agentOf(t, page, {})).client), /sampling/);

      await client.subscribeResource({ uri: NOTES });
      const updated = () => (['file:///other', NOTES].forEach(server.update), of(UPDATED).length);
      await until(updated);
      assert.deepEqual([...new Set(of(UPDATED).map(({ uri }) => uri))], [NOTES]);
      if (generation === 2) return;

      server.sessions.clear();
      server.subscribers.clear();
      await go(client);
      await until(() => server.subscribers.size === 1);
      await client.unsubscribeResource({ uri: NOTES });
      await until(() => server.subscribers.size === 0);
    });
  }

  test('gets a server’s questions whole, and cannot name its roots', async (t) => {
    const inputRequests = { where: { method: 'roots/list' }, sky: SAMPLING };
    const call = ({ inputResponses, requestState, _meta }) =>
      inputResponses
        ? say(
            `${requestState} ${inputResponses.where.roots[0].uri} ${/acp-elements\//.test(Object.keys(_meta))}`,
          )
        : { resultType: 'input_required', inputRequests, requestState: 'its own' };
    const { url } = await serveScripted(t, { 'tools/call': call }, { modern: true });
    const relay = await startRelay(t, { weather: { url } }, undefined, { roots: () => ['/work'] });
    const page = await connected(t, 'relay', relay.options);
    const able = { capabilities: { roots: {}, sampling: {} } };
    const asked = await page.call('weather', 'go', {}, able);
    assert.deepEqual(asked.inputRequests, inputRequests);
    const inputResponses = { where: { roots: [{ uri: 'file:///' }] }, sky: SAMPLE };
    const retry = { name: 'go', inputResponses, requestState: asked.requestState };
    const result = await page.ask('weather', 'tools/call', retry, able);
    assert.equal(textOf(result), 'its own file:///work false');
  });
});
