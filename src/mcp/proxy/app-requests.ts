import { META } from '../../transport/extensions.js';
import { Listeners } from '../../transport/store.js';
import { isVisibleTo } from '../app-metadata.js';
import {
  INVALID_PARAMS,
  LIST_FIELDS,
  payloadOf,
  RpcError,
  unknownMethod,
  withoutMeta,
} from '../protocol.js';
import type { Json, List } from '../protocol.js';
import type { AppBackend, Exchange } from '../types.js';
import type { RequestOptions } from '../upstream/mcp-client.js';
import { callTool } from '../upstream/repeat.js';
import type { Upstream } from '../upstream/upstream.js';

const ALLOWED = [...LIST_FIELDS.keys(), 'tools/call', 'resources/read', 'prompts/get'];
export const MAX_EXCHANGES_LENGTH = 16 * 1024 * 1024;
const MAX_EXCHANGES = 2000;

/** Checks and forwards Apps' requests to their servers, and keeps the latest for recordings. */
export class AppRequests {
  readonly #find: (server: string) => Upstream;
  readonly #changes = new Listeners<{ server: string; list: List }>();
  /** As JSON, whose length is the measure of what is kept. */
  readonly #kept: string[] = [];
  #keptLength = 0;

  /** `find` is asked at each request, so a live App follows its server through a replacement. */
  constructor(find: (server: string) => Upstream) {
    this.#find = find;
  }

  backend(server: string, callId: string, trace: AppBackend['trace']): AppBackend {
    return {
      tools: async () => this.#find(server).tools(),
      request: (method, params, options) =>
        this.request({ callId, server, method, params }, options),
      onListChanged: (listener) =>
        this.#changes.add((change) => change.server === server && listener(change.list)),
      trace,
    };
  }

  changed(server: string, list: List): void {
    this.#changes.emit({ server, list });
  }

  async request(asked: Omit<Exchange, 'result'>, how: RequestOptions): Promise<Json> {
    const { server, method } = asked;
    if (!ALLOWED.includes(method)) throw unknownMethod(method);
    // With a call id of its choice, an App could read the result of another's call.
    const params = withoutMeta(payloadOf(asked.params), (key) => key.startsWith(`${META}/`));
    const upstream = this.#find(server);
    const send = (): Promise<Json> => answer(upstream, method, params, how);
    const result = payloadOf(await upstream.whenSignedIn(send, how.signal));
    this.#keep({ ...asked, params, result });
    return result;
  }

  exchanges(): Exchange[] {
    return this.#kept.map((text) => JSON.parse(text) as Exchange);
  }

  #keep(exchange: Exchange): void {
    const text = JSON.stringify(exchange);
    if (text.length > MAX_EXCHANGES_LENGTH) return;
    this.#kept.push(text);
    this.#keptLength += text.length;
    while (this.#keptLength > MAX_EXCHANGES_LENGTH || this.#kept.length > MAX_EXCHANGES) {
      this.#keptLength -= this.#kept.shift()!.length;
    }
  }
}

async function answer(
  upstream: Upstream,
  method: string,
  params: Json,
  options: RequestOptions,
): Promise<Json> {
  if (method === 'tools/list') await upstream.refresh();
  if (method.startsWith('tools/')) {
    const tools = (await upstream.tools()).filter((tool) => isVisibleTo('app', tool));
    if (method === 'tools/list') return { tools };
    if (!tools.some(({ name }) => name === params.name)) {
      const tool = JSON.stringify(params.name);
      throw new RpcError(
        INVALID_PARAMS,
        `This App’s server has no tool ${tool} that Apps may call.`,
      );
    }
  }
  const connection = await upstream.connection();
  const field = LIST_FIELDS.get(method);
  if (field && !connection.info.capabilities[method.split('/')[0] as List]) return { [field]: [] };
  return method === 'tools/call'
    ? callTool(connection, () => upstream.connection(), params, options)
    : connection.request(method, params, options);
}
