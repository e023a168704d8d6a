import { AppRenderer } from '@mcp-ui/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { createElement } from 'react';
import { createRoot } from 'react-dom/client';

const client = new Client({ name: 'bench', version: '1.0.0' });
await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', location.href)));
const { tools } = await client.listTools();
const toolResourceUri = tools.find(({ name }) => name === 'get-time')._meta.ui.resourceUri;
// Its frame keeps its origin, so the proxy page must be on another site.
const sandbox = { url: new URL(`http://localhost:${location.port}/mcp-ui-proxy`) };
const main = document.body.appendChild(document.createElement('main'));

window.bench = {
  /**
   * Starts the App beside the call, or `noticeMs` before it where the call is announced, which is
   * the quickest way to use it. Resolves with the time of the call.
   */
  async call({ thinkMs, noticeMs, usesNotice }) {
    const pause = (ms) => ms && new Promise((resolve) => setTimeout(resolve, ms));
    await pause(thinkMs + (usesNotice ? 0 : noticeMs));
    let calledAt = Date.now();
    const root = createRoot(main.insertBefore(document.createElement('div'), main.firstChild));
    const props = { client, sandbox, toolName: 'get-time', toolResourceUri, toolInput: {} };
    root.render(createElement(AppRenderer, props));
    if (usesNotice) {
      await pause(noticeMs);
      calledAt = Date.now();
    }
    const toolResult = await client.callTool({ name: 'get-time', arguments: {} });
    root.render(createElement(AppRenderer, { ...props, toolResult }));
    return calledAt;
  },
};
