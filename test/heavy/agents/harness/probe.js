// An MCP Apps server in the test's own process, so that a test sees each call and can hold it.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { z } from 'zod';

const URI = 'ui://probe/app.html';

/** Prints what the host tells it. */
function app() {
  const post = (message) => parent.postMessage({ jsonrpc: '2.0', ...message }, '*');
  const print = (line) => document.querySelector('pre').append(`${line}\n`);
  addEventListener('message', ({ data: { id, method, params } }) => {
    if (id === 1 && !method) post({ method: 'ui/notifications/initialized' });
    if (method?.endsWith('/tool-input')) print(`input ${params.arguments.label}`);
    if (method?.endsWith('/tool-result')) print(`result ${params.structuredContent.label}`);
    if (method?.endsWith('/tool-cancelled')) print('cancelled');
  });
  const appInfo = { name: 'Probe', version: '1.0.0' };
  const params = { appInfo, appCapabilities: {}, protocolVersion: '2026-01-26' };
  post({ id: 1, method: 'ui/initialize', params });
}

function probeServer(calls) {
  const server = new McpServer({ name: 'probe', version: '1.0.0' });
  const run = async ({ label, hold }, { signal }) => {
    calls.push({ label, signal });
    if (hold) await once(signal, 'abort');
    return { content: [{ type: 'text', text: `saw ${label}` }], structuredContent: { label } };
  };
  const tool = {
    description: 'Shows a label.',
    inputSchema: { label: z.string(), hold: z.boolean().optional() },
    _meta: { ui: { resourceUri: URI } },
  };
  // Some agents run only read-only tools in parallel, and ask only about the others.
  server.registerTool('peek', { ...tool, annotations: { readOnlyHint: true } }, run);
  server.registerTool('poke', tool, run);
  server.registerTool('for_the_app_only', { _meta: { ui: { visibility: ['app'] } } }, run);
  const text = `<!doctype html><pre></pre><script>(${app})()</script>`;
  server.registerResource('app', URI, {}, () => ({
    contents: [{ uri: URI, mimeType: 'text/html;profile=mcp-app', text }],
  }));
  return server;
}

export async function startProbe() {
  const calls = [];
  const transports = new Map();
  const http = createServer(async (request, response) => {
    let transport = transports.get(request.headers['mcp-session-id']);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => void transports.set(id, transport),
      });
      await probeServer(calls).connect(transport);
    }
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${http.address().port}/mcp`,
    /** The calls so far that had this label, each with its abort `signal`. */
    callsOf: (label) => calls.filter((call) => call.label === label),
    close() {
      http.close();
      http.closeAllConnections();
    },
  };
}
