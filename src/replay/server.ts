import type { JSONRPCMessage, Tool, Transport } from '@modelcontextprotocol/client';
import { APP_MIME_TYPE, WIDGET_MIME_TYPE } from '../mcp/app-metadata.js';
import type { InPageServer } from '../mcp/types.js';
import { sameJson } from '../transport/checks.js';
import type { McpOutcome } from '../transport/mcp.js';
import type { RecordedApp, RecordedServer } from './format.js';

type Params = Record<string, unknown>;
type Recorded = RecordedServer['exchanges'][number];

const METHOD_NOT_FOUND = -32601;
const NOT_RECORDED = -32603;

/** Params as they are compared: without `_meta`, which differs in each run, and with `{}` for no arguments. */
const comparable = (params: Params): Params => ({ arguments: {}, ...params, _meta: undefined });

/** An MCP server in the page that answers from a recording. */
export class ReplayServer implements InPageServer {
  readonly #recorded: RecordedServer;
  readonly #called: readonly RecordedApp[];
  readonly #used = new Set<Recorded>();
  /** The result for the call that the recorded agent is about to make. */
  #expected: Recorded | undefined;

  /** `called` has the calls that the recorded agent, or the user, made. */
  constructor(recorded: RecordedServer, called: readonly RecordedApp[]) {
    this.#recorded = recorded;
    this.#called = called;
  }

  async connect(transport: Transport): Promise<void> {
    transport.onmessage = (message) => {
      if (!('method' in message && 'id' in message)) return;
      const outcome = this.#answer(message.method, message.params ?? {});
      void transport.send({ jsonrpc: '2.0', id: message.id, ...outcome } as JSONRPCMessage);
    };
    await transport.start();
  }

  expect(app: RecordedApp): void {
    this.#expected = toExchange(app);
  }

  #answer(method: string, params: Params): McpOutcome {
    const { name, templates, exchanges } = this.#recorded;
    if (method === 'initialize') {
      const serverInfo = { name, version: 'recorded' };
      const capabilities = { tools: {}, resources: {}, prompts: {} };
      return { result: { protocolVersion: params.protocolVersion, capabilities, serverInfo } };
    }
    if (method === 'server/discover') return { error: { code: METHOD_NOT_FOUND, message: method } };
    if (method === 'ping') return { result: {} };
    if (method === 'tools/list') return { result: { tools: this.#tools() } };

    const template = method === 'resources/read' && templates.find(({ uri }) => uri === params.uri);
    if (template) {
      const { uri, html, meta, dialect } = template;
      const mimeType = dialect === 'openai' ? WIDGET_MIME_TYPE : APP_MIME_TYPE;
      const item = { uri, mimeType, text: html, _meta: { ui: meta } };
      return { result: { contents: [item] } };
    }

    const same = (exchange: Recorded): boolean =>
      exchange.method === method && sameJson(comparable(exchange.params), comparable(params));
    const expected = this.#expected;
    if (expected && same(expected)) {
      this.#expected = undefined;
      return { result: expected.result };
    }
    // Equal requests get their answers in the recorded order, and then the last one again.
    const equal = exchanges.filter(same);
    const exchange =
      equal.find((candidate) => !this.#used.has(candidate)) ??
      equal.at(-1) ??
      this.#called.map(toExchange).findLast(same);
    if (exchange) {
      this.#used.add(exchange);
      return { result: exchange.result };
    }
    if (method === 'resources/list') return { result: { resources: [] } };
    if (method === 'prompts/list') return { result: { prompts: [] } };
    const what = String(params.name ?? params.uri ?? method);
    const message = `This is a recording, and it has no answer for this use of “${what}”. Connect to a live agent to try it.`;
    return { error: { code: NOT_RECORDED, message } };
  }

  /** The recorded agent also replays what the user launched, so it must see those tools too. */
  #tools(): Tool[] {
    return this.#recorded.tools.map((tool) => {
      const ui = tool._meta?.ui as { visibility?: string[] } | undefined;
      if (!ui?.visibility || !this.#called.some((app) => app.tool === tool.name)) return tool;
      const visibility = [...new Set([...ui.visibility, 'model'])];
      return { ...tool, _meta: { ...tool._meta, ui: { ...ui, visibility } } };
    });
  }
}

function toExchange({ tool, arguments: input, result }: RecordedApp): Recorded {
  return { method: 'tools/call', params: { name: tool, arguments: input }, result };
}
