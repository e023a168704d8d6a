import * as mcp from '../../mcp/protocol.js';
import type { McpClient } from '../../mcp/upstream/mcp-client.js';
import { listAll } from '../../mcp/upstream/lists.js';
import type { Incoming, Peer } from '../../transport/peer.js';
import type { ServerRequest } from '../mcp-types.js';
import type { ServerMemory } from './server-memory.js';

const NO_FIELDS = { type: 'object', properties: {} };
const FRESH_MS = 5000;

const lists = new WeakMap<McpClient, { tools: mcp.Json[]; until: number }>();

async function toolsOf(connection: McpClient, memory: ServerMemory): Promise<mcp.Json[]> {
  const kept = lists.get(connection);
  if (kept && kept.until > Date.now()) return kept.tools;
  const { items: tools } = await listAll(connection, 'tools', memory.startListing());
  lists.set(connection, { tools, until: Date.now() + FRESH_MS });
  return tools;
}

/** What the policy needs to know of a request, from the server and never from the client. */
export function toServerRequest(
  connection: McpClient,
  memory: ServerMemory,
  client: Peer,
  { method, params, signal }: Incoming,
): ServerRequest {
  return {
    server: connection.name,
    method,
    params,
    signal,
    async isReadOnly() {
      const tool = (await toolsOf(connection, memory)).find(({ name }) => name === params.name);
      return mcp.asJson(tool?.annotations).readOnlyHint === true;
    },
    async confirm(message) {
      const question = { mode: 'form', message, requestedSchema: NO_FIELDS };
      return (await client.request(mcp.ELICIT, question, signal)).action === 'accept';
    },
  };
}
