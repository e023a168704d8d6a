import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { randomId } from '../../transport/id.js';
import type { McpRequest } from '../../transport/mcp.js';
import { messageOf, ProblemError } from '../../transport/problem.js';
import { callIdOf } from '../../transport/saved.js';
import * as apps from '../app-metadata.js';
import { SIGN_IN_FAILED } from '../oauth/problems.js';
import { SIGN_IN_REQUIRED } from '../oauth/types.js';
import * as mcp from '../protocol.js';
import { asItems, asJson, INVALID_PARAMS, RpcError, toolError } from '../protocol.js';
import type { Json } from '../protocol.js';
import type { AppCallStart, Sidecar, SidecarEvent } from '../types.js';
import type { RequestOptions } from '../upstream/mcp-client.js';
import { failure, SERVER_BUSY } from '../upstream/problems.js';
import { AGENT_KEY, canAnswer, INPUT_KEY } from '../upstream/questions.js';
import { callTool, type CallOptions } from '../upstream/repeat.js';
import type { Upstream } from '../upstream/upstream.js';
import { isOwnState, Rounds, type Round } from './rounds.js';

const FORWARDED = [
  'tools/call',
  'prompts/list',
  'prompts/get',
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'completion/complete',
];

/** The most Apps that one result can embed. */
const MAX_EMBEDDED = 16;

/** The problems of a request that was turned down before it ran. */
const NOT_RUN = [SERVER_BUSY, SIGN_IN_REQUIRED, SIGN_IN_FAILED];
const LOST = 'The outcome of this call was lost: it may have run, and it was not tried again.';

/** The agent's requests to upstream servers, and the calls that start Apps. */
export class CallForwarder {
  readonly #emit: (event: SidecarEvent) => void;
  readonly #rounds = new Rounds();

  constructor(emit: (event: SidecarEvent) => void) {
    this.#emit = emit;
  }

  async forward(upstream: Upstream, request: McpRequest, round: Round): Promise<Json> {
    const { method } = request;
    const params = asJson(request.params);
    // `AgentServer` answers this itself, from the state that a new list leads to.
    if (method === 'tools/list') return upstream.refresh().then(() => ({}));
    if (method === mcp.SUBSCRIBE) await upstream.subscriptions.add(String(params.uri));
    if (method === mcp.UNSUBSCRIBE) await upstream.subscriptions.remove(String(params.uri));
    if (method === mcp.SUBSCRIBE || method === mcp.UNSUBSCRIBE) return {};
    if (!FORWARDED.includes(method)) throw mcp.unknownMethod(method);
    if (apps.isAppUri(params.uri ?? asJson(params.ref).uri)) {
      throw new RpcError(INVALID_PARAMS, 'Resource not found');
    }
    if (isOwnState(params.requestState)) {
      const resumed = this.#rounds.resume(params, round);
      if (resumed) return resumed;
      if (method === 'tools/call') return toolError(LOST);
      throw new RpcError(INVALID_PARAMS, 'This request has expired. Make it again.');
    }
    return this.#rounds.start(round, async (base, askAgent) => {
      const agent = capabilitiesOf(params);
      const options: RequestOptions = {
        ...base,
        elicit: (asked, signal) =>
          canAnswer(agent, mcp.ELICIT, asked)
            ? askAgent(mcp.ELICIT, asked)
            : upstream.elicit(asked, signal),
        sample: canAnswer(agent, mcp.SAMPLE)
          ? (asked) => askAgent(mcp.SAMPLE, asked).then(checkSample)
          : undefined,
      };
      if (method === 'tools/call') return this.#callTool(upstream, request, options);
      const send = async (): Promise<Json> =>
        (await upstream.connection()).request(method, leavingInputToAgent(params), options);
      // An agent lists as it starts, and must not wait for the user then.
      const waits = !method.endsWith('/list');
      const result = await (waits ? upstream.whenSignedIn(send, base.signal) : send());
      return inputRequired(result) ?? apps.resultForAgent(result);
    });
  }

  async launch(
    upstream: Upstream,
    { rejoin, ...call }: Parameters<Sidecar['launch']>[0],
    signal: AbortSignal,
  ): Promise<void> {
    const tool = await upstream.whenSignedIn(() => upstream.tool(call.tool), signal);
    const resourceUri = tool && apps.resourceUriOf(tool);
    if (!tool) throw noApp(call, await upstream.tools());
    const params = { name: tool.name, arguments: call.arguments };
    const onprogress = (): void => this.#emit({ type: 'progress', id: call.id });
    const options = { signal, onprogress, repeat: { id: call.id, joinOnly: rejoin } };
    if (resourceUri === undefined) {
      const result = await run(upstream, params, options);
      if (this.#showEmbedded({ ...call, tool }, result, 1)) return;
      throw noApp(call, await upstream.tools(), result);
    }
    // Its failure is in the event that ends it.
    await this.#runApp(upstream, { ...call, tool, resourceUri }, params, options).catch(
      () => undefined,
    );
  }

  close(): void {
    this.#rounds.close();
  }

  async #callTool(upstream: Upstream, request: McpRequest, options: RequestOptions): Promise<Json> {
    const params = asJson(request.params);
    let tool: Tool | undefined;
    try {
      tool = await upstream.whenSignedIn(() => upstream.tool(params.name), options.signal);
    } catch (error) {
      return toolError(messageOf(error));
    }
    if (!tool || !apps.isVisibleTo('model', tool)) {
      throw new RpcError(INVALID_PARAMS, `Unknown tool: ${String(params.name)}`);
    }
    const resourceUri = apps.resourceUriOf(tool);
    const recordId = callIdOf(params);
    const call = {
      id: recordId ?? randomId(),
      ...(recordId && { byGateway: true }),
      server: upstream.name,
      tool,
      arguments: asJson(params.arguments),
      requestId: request.requestId,
      sessionId: request.sessionId ?? undefined,
      toolCallId: toolCallIdOf(request),
    };
    if (resourceUri !== undefined) {
      const result = await this.#runApp(upstream, { ...call, resourceUri }, params, options);
      return apps.appResultForAgent(result);
    }
    const result = await run(upstream, leavingInputToAgent(params), options);
    const questions = inputRequired(result);
    if (questions) return questions;
    const shown = apps.resultForAgent(result);
    if (!this.#showEmbedded(call, result, MAX_EMBEDDED)) return shown;
    // The agent knows this tool's output schema, so the structured result stays.
    return { ...shown, content: apps.appResultForAgent(result).content };
  }

  /** Reports each App in a result as a call that has already ended. Returns whether there was one. */
  #showEmbedded(call: Omit<AppCallStart, 'resourceUri'>, result: Json, most: number): boolean {
    const embedded = [...apps.embeddedApps(result)].slice(0, most);
    embedded.forEach(([resourceUri, resource], index) => {
      const id = index === 0 ? call.id : `${call.id}.${index}`;
      const own = apps.resultForApp(result, resource) as CallToolResult;
      this.#emit({ type: 'app-call', call: { ...call, id, resourceUri } });
      this.#emit({ type: 'app-end', id, result: own });
    });
    return embedded.length > 0;
  }

  async #runApp(
    upstream: Upstream,
    call: AppCallStart,
    params: Json,
    options: CallOptions,
  ): Promise<Json> {
    const { id } = call;
    this.#emit({ type: 'app-call', call });
    const running = run(upstream, params, options);
    upstream.prefetch(call.resourceUri);
    const result = await running.catch((error: unknown) => toolError(messageOf(error)));
    if (options.signal?.aborted) {
      this.#emit({ type: 'app-end', id, cancelled: 'The call was cancelled.' });
    } else this.#emit({ type: 'app-end', id, result: result as CallToolResult });
    return running;
  }
}

/** A server that cannot be reached, or goes in mid-call, is a tool error, which the model gets to read. */
async function run(upstream: Upstream, params: Json, options: CallOptions): Promise<Json> {
  let sent = false;
  const send = async (): Promise<Json> => {
    sent = false;
    const connection = await upstream.connection();
    sent = true;
    return callTool(connection, () => upstream.connection(), params, options);
  };
  try {
    // Older servers may leave `content` out, and newer clients insist on it.
    return { content: [], ...(await upstream.whenSignedIn(send, options.signal)) };
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    const lost = sent && !NOT_RUN.includes(error.problem.code);
    return toolError(lost ? `${error.problem.message} ${LOST}` : error.message);
  }
}

const capabilitiesOf = (params: Json): unknown => asJson(params._meta)[mcp.CAPABILITIES_KEY];

/** Lets `input_required` results reach the agent. Not for an App's tool, whose view needs a single call. */
const leavingInputToAgent = (params: Json): Json =>
  mcp.withMeta(params, { [AGENT_KEY]: capabilitiesOf(params) });

function inputRequired({ [INPUT_KEY]: input }: Json): Json | undefined {
  const { inputRequests, requestState } = asJson(input);
  return input ? { resultType: 'input_required', inputRequests, requestState } : undefined;
}

function checkSample(answer: Json): Json {
  if (answer.content !== undefined) return answer;
  throw new RpcError(mcp.INTERNAL_ERROR, 'The agent has declined to sample.');
}

/** Claude and Codex name their ACP tool call in the MCP call. */
export function toolCallIdOf({ toolCallId, params }: McpRequest): string | undefined {
  const meta = asJson(params?._meta);
  const id = toolCallId ?? meta['claudecode/toolUseId'] ?? meta.callId;
  return typeof id === 'string' ? id : undefined;
}

function noApp(
  call: { server: string; tool: string },
  tools: readonly Tool[],
  result?: Json,
): ProblemError {
  if (result?.isError) {
    const reason = asItems(result.content).find(({ type }) => type === 'text')?.text;
    return failure(
      'tool-failed',
      `The tool “${call.tool}” of the MCP server “${call.server}” failed: ${String(reason ?? 'it gave no reason.')}`,
      'Check its arguments and the server, then try again.',
    );
  }
  const names = tools.filter(apps.resourceUriOf).map(({ name }) => name);
  return failure(
    'unknown-app',
    `The MCP server “${call.server}” has no tool “${call.tool}” with an App.`,
    names.length > 0 ? `Use one of: ${names.join(', ')}.` : 'Use a server that has Apps.',
  );
}
