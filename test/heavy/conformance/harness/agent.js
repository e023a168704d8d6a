// A stdio agent that answers a prompt with the MCP servers that it was given.
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const sessionId = 'one';
let servers;

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === 'initialize') {
    const agentCapabilities = { mcpCapabilities: { http: true } };
    send({ id, result: { protocolVersion: 1, agentCapabilities } });
  } else if (method === 'session/new') {
    servers = params.mcpServers;
    send({ id, result: { sessionId } });
  } else if (method === 'session/prompt') {
    const content = { type: 'text', text: JSON.stringify(servers) };
    const update = { sessionUpdate: 'agent_message_chunk', content };
    send({ method: 'session/update', params: { sessionId, update } });
    send({ id, result: { stopReason: 'end_turn' } });
  } else if (method && id !== undefined) {
    send({ id, error: { code: -32601, message: 'Method not found' } });
  }
}
