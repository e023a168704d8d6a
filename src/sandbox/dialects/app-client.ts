/** A minimal MCP Apps client for the adapters. The SDK's `App` would add 80 kB to each frame. */
import type { CallToolResult } from '@modelcontextprotocol/client';
import type { McpUiInitializeResult } from '@modelcontextprotocol/ext-apps/app-bridge';
import type { CallState } from './types.js';

type Json = Record<string, unknown>;

export interface AppClient {
  /** Makes the handshake, once. */
  connect(): Promise<McpUiInitializeResult>;
  request<Result = Json>(method: string, params: Json): Promise<Result>;
  notify(method: string, params: Json): void;
  callTool(name: unknown, input: unknown): Promise<CallToolResult>;
  /** These reject if the user or the page declines. */
  sendPrompt(text: unknown): Promise<void>;
  openLink(url: unknown): Promise<void>;
}

/** Keeps `state` up to date, and calls `changed` after each change. */
export function createAppClient(state: CallState, changed: () => void): AppClient {
  // The App may wrap it later.
  const post = parent.postMessage;
  const send = (message: Json): void => post({ jsonrpc: '2.0', ...message }, '*');
  const pending = new Map<unknown, (answer: { result?: unknown; error?: Error }) => void>();
  let lastId = 0;
  let connecting: Promise<McpUiInitializeResult> | undefined;

  function hear(method: unknown, params: Json): void {
    if (method === 'ui/notifications/tool-input') state.input = params.arguments as Json;
    else if (method === 'ui/notifications/tool-result') state.result = params as CallToolResult;
    else if (method === 'ui/notifications/host-context-changed') {
      Object.assign(state.context, params);
    } else return;
    changed();
  }

  addEventListener('message', (event) => {
    if (event.source !== parent || event.data?.jsonrpc !== '2.0' || !connecting) return;
    const { id, method, params } = event.data;
    if (method === 'ui/resource-teardown' || method === 'ping') send({ id, result: {} });
    else if (method) hear(method, params);
    else if (pending.has(id)) {
      event.stopImmediatePropagation();
      pending.get(id)!(event.data);
      pending.delete(id);
    }
  });

  const call = <Result>(method: string, params: Json): Promise<Result> =>
    new Promise((resolve, reject) => {
      const id = `acp-elements-adapter-${++lastId}`;
      // Through JSON, since these dialects accept values that cannot be posted, such as proxies.
      send({ id, method, params: JSON.parse(JSON.stringify(params)) });
      pending.set(id, ({ result, error }) =>
        error ? reject(new Error(error.message)) : resolve(result as Result),
      );
    });

  async function handshake(): Promise<McpUiInitializeResult> {
    const host = await call<McpUiInitializeResult>('ui/initialize', {
      appInfo: { name: 'acp-elements-adapter', version: '1' },
      appCapabilities: {},
      protocolVersion: '2026-01-26',
    });
    send({ method: 'ui/notifications/initialized' });
    hear('ui/notifications/host-context-changed', host.hostContext);
    return host;
  }

  const connect: AppClient['connect'] = () => (connecting ??= handshake());
  const request: AppClient['request'] = (method, params) =>
    connect().then(() => call(method, params));

  async function ask(method: string, params: Json): Promise<void> {
    const { isError, message } = await request(method, params);
    if (isError) throw new Error(String(message));
  }

  return {
    connect,
    request,
    notify: (method, params) => void connect().then(() => send({ method, params })),
    callTool: (name, input) => request('tools/call', { name, arguments: input ?? {} }),
    sendPrompt: (text) => ask('ui/message', { role: 'user', content: [{ type: 'text', text }] }),
    openLink: (url) => ask('ui/open-link', { url }),
  };
}
