// The built gateway on a small heap, with bulky-peer.js as its agent and its MCP server.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { WebSocket } from 'ws';
import { scriptedAgent, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { startSmall } from './small-gateway.js';

export const CONVERSATIONS = 60;
export const CONNECTIONS = 12;
export const FULL = /at their limit of/;

export async function repeat(count, work) {
  const results = [];
  while (results.length < count) results.push(await work());
  return results;
}

/** Runs `work` on a gateway whose agent and server are large at `place`. It must then still serve. */
export function survives(name, place, work, heapMb = 96) {
  it(name, async (t) => {
    const args = [fileURLToPath(new URL('bulky-peer.js', import.meta.url)), place];
    const peer = { command: process.execPath, args };
    const config = {
      agents: { a: peer, scripted: scriptedAgent().config },
      mcpServers: { bulky: peer },
      cwd: tempFolder(),
    };
    const { gateway, unlessEnded } = await startSmall(t, config, heapMb);
    await unlessEnded(work((agent) => Wire.open(gateway, { agent }), gateway));
    await unlessEnded(Wire.open(gateway).then((wire) => wire.request('session/list')));
  });
}

/** Some of the requests succeeded, and the others were refused for lack of memory. */
export function assertSomeRefused(outcomes) {
  const errors = outcomes.filter((outcome) => outcome instanceof Error);
  assert.ok(errors.length > 0 && errors.length < outcomes.length, `${errors.length} were refused`);
  for (const { message } of errors) assert.match(message, FULL);
}
export const outcomeOf = (request) => request.catch((error) => error);

/** A page's own connection to the server. Gives a function that makes a request. */
export async function openRelay({ acpUrl, token }) {
  const headers = { authorization: `Bearer ${token}` };
  const socket = new WebSocket(`${acpUrl}/mcp?connection=${randomUUID()}`, { headers });
  await once(socket, 'open');
  socket.send(JSON.stringify({ channel: 1, open: 'bulky' }));
  const waiting = new Map();
  socket.on('message', (data) => {
    const { id, result, error } = JSON.parse(data).message ?? {};
    waiting.get(id)?.(result ?? Object.assign(new Error(), error));
  });
  return (method, params = {}) => {
    const id = randomUUID();
    socket.send(JSON.stringify({ channel: 1, message: { jsonrpc: '2.0', id, method, params } }));
    return new Promise((resolve) => waiting.set(id, resolve));
  };
}
