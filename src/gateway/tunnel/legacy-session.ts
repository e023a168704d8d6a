import * as mcp from '../../mcp/protocol.js';
import type { Json, List } from '../../mcp/protocol.js';
import { randomId } from '../../transport/id.js';
import type { McpOutcome } from '../../transport/mcp.js';
import type { Reply } from './reply.js';

/** How long the page has to learn that a question will not be answered. */
const WITHDRAW_MS = 1000;
const MAX_NAME_LENGTH = 200;

/** One request of the agent's. */
export interface AgentRequest {
  id: string | number;
  method: string;
  params: Json;
}

/** Sends a request to the page. It can be used again for the same call, to bring an answer. */
export type Ask = (method: string, params: Json, signal?: AbortSignal) => Promise<McpOutcome>;

/** Follows a resource until `signal` aborts. Resolves once the subscription stands. */
type Watch = (uri: string, updated: (uri: string) => void, signal: AbortSignal) => Promise<void>;

/** An agent that began with `initialize`. Its requests are translated to MCP 2026-07-28, which has no sessions. */
export class LegacySession {
  readonly #envelope: Json;
  readonly #open = new Map<unknown, Reply>();
  readonly #questions = new Map<unknown, (answer: Json) => void>();
  /** Changes that wait for a stream to carry them. */
  readonly #unsent = new Set<List>();
  readonly #subscriptions = new Map<string, AbortController>();
  readonly #watch: Watch | undefined;
  #lists: List[] = [];
  #stream: Reply | undefined;

  /** Takes the params of its `initialize`, and keeps only what is short and of use. */
  constructor({ clientInfo, capabilities }: Json, watch?: Watch) {
    this.#watch = watch;
    const short = (text: unknown): string =>
      typeof text === 'string' && text.length <= MAX_NAME_LENGTH ? text : '';
    const { name, version } = mcp.asJson(clientInfo);
    // Not `roots`, which the sidecar answers.
    const { elicitation, sampling } = mcp.asJson(capabilities);
    const modes = ['form', 'url'].filter((mode) => mcp.asJson(elicitation)[mode]);
    this.#envelope = {
      [mcp.VERSION_KEY]: mcp.MODERN_VERSION,
      [mcp.CLIENT_KEY]: clientInfo ? { name: short(name), version: short(version) } : undefined,
      [mcp.CAPABILITIES_KEY]: {
        ...(mcp.isJson(elicitation) && {
          elicitation: Object.fromEntries(modes.map((mode) => [mode, {}])),
        }),
        ...(mcp.isJson(sampling) && { sampling: sampling.tools ? { tools: {} } : {} }),
      },
    };
  }

  get idle(): boolean {
    return this.#open.size === 0 && (this.#stream?.signal.aborted ?? true);
  }

  async serve(call: AgentRequest, ask: Ask, reply: Reply): Promise<McpOutcome> {
    const { id, method, params } = call;
    this.#open.set(id, reply);
    const outcome = await mcp.settle(async () => {
      if (method === 'ping') return {};
      if (method === 'logging/setLevel') return this.#setLogLevel(params.level);
      if (method === mcp.SUBSCRIBE) return this.#subscribe(params.uri);
      if (method === mcp.UNSUBSCRIBE) return this.#unsubscribe(params.uri as string);
      if (method !== 'initialize') return toLegacy(await this.#converse(call, ask, reply));
      const found = mcp.unwrap(await ask('server/discover', { _meta: this.#envelope }));
      const capabilities = mcp.asJson(found.capabilities);
      this.#lists = mcp.LISTS.filter((list) => capabilities[list]);
      return {
        protocolVersion: mcp.legacyVersion(params.protocolVersion),
        capabilities,
        serverInfo: mcp.asJson(found._meta)[mcp.SERVER_KEY] ?? { name: 'page', version: '' },
        instructions: found.instructions,
      };
    });
    if (this.#open.get(id) === reply) this.#open.delete(id);
    return outcome;
  }

  /** Takes a notification, or the answer to a question. */
  receive({ id, method, params, result }: Json): void {
    // OpenCode cancels every call after its answer. By then the call is no longer here.
    if (method === mcp.CANCEL) this.#open.get(mcp.asJson(params).requestId)?.cancel();
    if (method === undefined)
      this.#questions.get(id)?.(mcp.isJson(result) ? result : mcp.NO_ANSWER);
  }

  /** Takes the stream for messages that belong to no request, in place of the one before. */
  stream(reply: Reply): void {
    this.#stream?.cancel();
    this.#stream = reply;
    reply.open();
    for (const list of this.#unsent) reply.notify(mcp.changeMethod(list));
    this.#unsent.clear();
  }

  changed(list: List): void {
    if (!this.#lists.includes(list)) return;
    if (this.#stream?.signal.aborted === false) this.#stream.notify(mcp.changeMethod(list));
    else this.#unsent.add(list);
  }

  close(): void {
    this.#stream?.cancel();
    for (const reply of this.#open.values()) reply.cancel();
    for (const uri of this.#subscriptions.keys()) this.#unsubscribe(uri);
  }

  #setLogLevel(level: unknown): Json {
    if (!mcp.LOG_LEVELS.includes(level))
      throw new mcp.RpcError(mcp.INVALID_PARAMS, 'There is no such log level.');
    this.#envelope[mcp.LOG_LEVEL_KEY] = level;
    return {};
  }

  async #subscribe(uri: unknown): Promise<Json> {
    if (!this.#watch || typeof uri !== 'string') {
      throw new mcp.RpcError(mcp.INVALID_PARAMS, 'A subscription needs a session and a uri.');
    }
    if (this.#subscriptions.has(uri)) return {};
    mcp.checkSubscription(uri, this.#subscriptions.size);
    const subscription = new AbortController();
    this.#subscriptions.set(uri, subscription);
    const updated = (changed: string): void => this.#stream?.notify(mcp.UPDATED, { uri: changed });
    await this.#watch(uri, updated, subscription.signal).catch((error: unknown) => {
      this.#unsubscribe(uri);
      throw error;
    });
    return {};
  }

  #unsubscribe(uri: string): Json {
    this.#subscriptions.get(uri)?.abort();
    this.#subscriptions.delete(uri);
    return {};
  }

  async #converse({ method, params }: AgentRequest, ask: Ask, reply: Reply): Promise<Json> {
    const request = mcp.withMeta(params, this.#envelope);
    let result = mcp.unwrap(await ask(method, request));
    while (result.resultType === 'input_required' && !reply.signal.aborted) {
      const inputResponses: Json = {};
      for (const [key, question] of Object.entries(mcp.asJson(result.inputRequests))) {
        inputResponses[key] = await this.#put(mcp.asJson(question), reply);
      }
      // Even a cancelled call goes back, or its server would go on waiting for the answer.
      const signal = reply.signal.aborted ? AbortSignal.timeout(WITHDRAW_MS) : reply.signal;
      const retry = { ...request, inputResponses, requestState: result.requestState };
      result = mcp.unwrap(await ask(method, retry, signal));
    }
    return result;
  }

  #put({ method, params }: Json, reply: Reply): Promise<Json> {
    const id = randomId();
    return new Promise<Json>((answer) => {
      if (reply.signal.aborted) return answer(mcp.NO_ANSWER);
      this.#questions.set(id, answer);
      reply.signal.addEventListener('abort', () => answer(mcp.NO_ANSWER));
      // The older URL request has an id, which the newer one has dropped.
      const extra = mcp.asJson(params).mode === 'url' && { elicitationId: id };
      reply.send({ id, method, params: { ...extra, ...mcp.asJson(params) } });
    }).finally(() => this.#questions.delete(id));
  }
}

/** The older MCP has only objects as structured results, and its clients reject anything else. */
function toLegacy(modern: Json): Json {
  const result = mcp.payloadOf(modern);
  if (!mcp.isJson(result.structuredContent)) delete result.structuredContent;
  if (result.tools === undefined) return result;
  const tools = mcp.asItems(result.tools).map(({ outputSchema, ...tool }) => ({
    ...tool,
    ...(mcp.asJson(outputSchema).type === 'object' && { outputSchema }),
  }));
  return { ...result, tools };
}
