// An agent that never answers `session/new`, or an MCP server whose tool returns 6,000 nested arrays.
import { createInterface } from 'node:readline';

const results = {
  initialize: ({ protocolVersion }) =>
    JSON.stringify({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'deep', version: '1' },
    }),
  'tools/list': () => '{"tools":[{"name":"deep","inputSchema":{"type":"object"}}]}',
  'tools/call': () => `{"content":[],"_meta":{"a":${'['.repeat(6000)}${']'.repeat(6000)}}}`,
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || method === 'session/new') continue;
  const outcome = results[method]
    ? `"result":${results[method](params)}`
    : '"error":{"code":-32601,"message":"Unknown method"}';
  console.log(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome}}`);
}
