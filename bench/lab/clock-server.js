// An MCP server over Streamable HTTP with the official "basic-vanillajs" App, and a tool that does nothing.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';

const APP = 'node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/mcp-app.html';
const URI = 'ui://clock/app.html';
const MIME_TYPE = 'text/html;profile=mcp-app';

/** Runs in the App, under either host, and tells the page when the result is in the App. */
function probe() {
  const time = document.getElementById('server-time');
  new MutationObserver((_, observer) => {
    if (!/^\d{4}-/.test(time.textContent)) return;
    observer.disconnect();
    top.postMessage({ shownAt: Date.now() }, '*');
  }).observe(time, { childList: true });
}

function createServer(html) {
  const server = new McpServer({ name: 'clock', version: '1.0.0' });
  server.registerTool('ping', {}, () => ({ content: [{ type: 'text', text: 'pong' }] }));
  server.registerTool('get-time', { _meta: { ui: { resourceUri: URI } } }, () => {
    const time = new Date().toISOString();
    return { content: [{ type: 'text', text: time }], structuredContent: { time } };
  });
  server.registerResource('app', URI, { mimeType: MIME_TYPE }, () => ({
    contents: [{ uri: URI, mimeType: MIME_TYPE, text: html }],
  }));
  return server;
}

export function createClockHandler() {
  const html = `${readFileSync(APP, 'utf8')}<script>(${probe})()</script>`;
  const transports = new Map();
  return async (request, response) => {
    let transport = transports.get(request.headers['mcp-session-id']);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        enableJsonResponse: true,
        onsessioninitialized: (id) => transports.set(id, transport),
      });
      await createServer(html).connect(transport);
    }
    await transport.handleRequest(request, response);
  };
}
