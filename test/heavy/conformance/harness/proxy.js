import { request as forward } from 'node:http';
import { fileURLToPath } from 'node:url';
import { WebSocket } from 'ws';
import { createAppHost } from '../../../../src/apps/host.ts';
import { createClient } from '../../../../src/session/client.ts';
import { startGateway } from '../../../support/gateway.js';
import { headersOf } from '../../../unit/mcp/rig.js';
import { listen } from './official.js';

const AGENT = fileURLToPath(new URL('agent.js', import.meta.url));

/**
 * Puts a server behind a gateway and a client's sidecar, as one of the `page` or of the `gateway`.
 * Resolves with a URL that leads to the agent's tunnel.
 */
export async function behindProxy(t, url, place) {
  const servers = { suite: { url } };
  const gateway = await startGateway({
    agents: { agent: { command: process.execPath, args: [AGENT] } },
    mcpServers: place === 'gateway' ? servers : {},
  });
  const client = createClient({ url: gateway.acpUrl, token: gateway.token, WebSocket });
  const apps = createAppHost({ client, WebSocket, servers: place === 'page' ? servers : {} });
  t.after(() => (apps.close(), client.close(), gateway.close()));
  // The user declines what the agent cannot ask.
  client.attend();
  client.subscribe(({ elicitations }) => {
    for (const { id } of elicitations) client.answerElicitation(id, { action: 'decline' });
  });
  const session = await client.newSession();
  await session.prompt('Servers?');
  const reply = session.getSnapshot().timeline.findLast(({ role }) => role === 'agent');
  const tunnel = JSON.parse(reply.content[0].text).find(({ name }) => name === 'suite');

  // The suite cannot send the tunnel's token. This adds it, and changes nothing else.
  return listen(t, (request, response) => {
    const headers = { ...request.headers, ...headersOf(tunnel) };
    const onward = forward(tunnel.url, { method: request.method, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    });
    request.pipe(onward.on('error', () => response.destroy()));
    response.on('close', () => onward.destroy());
  });
}
