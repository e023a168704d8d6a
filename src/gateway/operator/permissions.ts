import { randomUUID } from 'node:crypto';
import type { RequestPermissionResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import { allows } from '../../session/remembered.js';
import { actionRequest, agentRequest } from '../../session/requests.js';
import type { PermissionOption, PermissionRequest } from '../../session/state.js';
import type { Decision } from '../../session/types.js';
import { isRecord, sameJson } from '../../transport/checks.js';
import type { Params } from '../../transport/json-rpc.js';
import { realPath } from '../confine.js';
import type { User } from '../core.js';
import type { ServerRequest } from '../mcp-types.js';
import { decide, restricts } from './decide.js';
import type { GatewayEvents } from './events.js';
import { deniedByPolicy } from './problems.js';
import { mcpToolOf, OpenToolCalls, plainName } from './tool-calls.js';
import type { McpTool } from './tool-calls.js';

const MAX_LOGGED_LENGTH = 1000;
const MAX_LOGGED_PATHS = 20;
const MAX_APPROVALS = 100;
/** How long a user's yes to the agent also stands for the call that follows it. */
const APPROVAL_MS = 60_000;
const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };
const YES_OR_NO: PermissionOption[] = [
  { optionId: 'allow_once', kind: 'allow_once', name: 'Allow' },
  { optionId: 'reject_once', kind: 'reject_once', name: 'Deny' },
];

interface PermissionOutcome {
  readonly outcome: 'allowed' | 'denied' | 'cancelled';
  /** `user` stands for the page, whose own policy or remembered answer may have decided. */
  readonly by: 'policy' | 'policy-error' | 'user' | 'cancel';
}

/** The conversation that a request belongs to, and how to reach its user. */
export interface Asking {
  readonly sessionId: string;
  readonly cwd: string | undefined;
  ask(params: Params, signal: AbortSignal): Promise<unknown>;
  notice(title: string): void;
}

interface AgentCall {
  readonly userId: string;
  readonly request: Params;
  readonly asking: Asking;
  /** The user has allowed it. */
  approved: boolean;
  /** Identifies the relay request that carries it, so that a page cannot send a copy as the agent's. */
  signal?: AbortSignal;
}

/**
 * The MCP calls that agents are waiting for. One may come back through the relay of another of the
 * user's pages, so there is one set for each gateway, keyed by its event emitter.
 */
const agentCalls = new WeakMap<GatewayEvents, Set<AgentCall>>();

const once = (options: readonly PermissionOption[], allow: boolean): PermissionOption | undefined =>
  options.find((option) => allows(option) === allow && option.kind.endsWith('once'));
const toolKey = (server: unknown, name: unknown): string => plainName(`${server} ${name}`);

/** Applies a user's policy to an agent's permission requests and to calls to the gateway's servers. */
export class Permissions {
  readonly #user: () => User;
  readonly #log: Logger;
  readonly #toolCalls = new OpenToolCalls();
  readonly #agentCalls: Set<AgentCall>;
  #approvals: { tool: string; until: number }[] = [];

  constructor(user: () => User, events: GatewayEvents, log: Logger) {
    this.#user = user;
    this.#log = log;
    agentCalls.set(events, (this.#agentCalls = agentCalls.get(events) ?? new Set()));
  }

  observe(sessionId: unknown, update: SessionUpdate): void {
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      this.#toolCalls.merge(sessionId, update);
    }
  }

  /** Answers a `session/request_permission`, and asks the user only if the policy leaves it open. */
  async judgePermission(params: Params, asking: Asking, signal: AbortSignal): Promise<unknown> {
    const { policy, mcpServers, cwd: home } = this.#user();
    const session = { id: asking.sessionId, cwd: asking.cwd ?? home };
    const call = this.#toolCalls.merge(params.sessionId, Object(params.toolCall));
    const options = (Array.isArray(params.options) ? params.options : []).filter(
      (option): option is PermissionOption => isRecord(option) && typeof option.kind === 'string',
    );
    const tool = mcpToolOf(call, Object.keys(mcpServers));
    // Codex gives every MCP call the kind `execute`.
    const reported = agentRequest(session, tool ? { ...call, kind: 'other' } : call, options);
    const request = { ...reported, ...tool };
    const answer = (by: PermissionOutcome['by'], option?: PermissionOption): object => {
      const outcome = option && allows(option) ? 'allowed' : 'denied';
      this.#audit(request, { outcome: by === 'cancel' ? 'cancelled' : outcome, by });
      return option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : CANCELLED;
    };

    const decision = policy && (await this.#decide([request, reported], session.cwd));
    const refusal = once(options, false) ?? options.find((option) => !allows(option));
    if (decision === 'deny' || decision === 'policy-error') {
      asking.notice(`This site’s policy denied “${request.title.slice(0, 200)}”.`);
      return answer(decision === 'deny' ? 'policy' : decision, refusal);
    }
    // An agent that is told "always" stops asking, and the policy would not see its next request.
    const strict = restricts(policy);
    const consent = once(options, true) ?? (strict ? undefined : options.find(allows));
    if (decision === 'allow' && consent) return answer('policy', consent);

    const response = await asking.ask(params, signal).catch((error: unknown) => {
      answer('cancel');
      throw error;
    });
    const { outcome, optionId } = Object(Object(response).outcome) as Record<string, unknown>;
    const chosen = options.find((option) => outcome === 'selected' && option.optionId === optionId);
    if (chosen && allows(chosen) && tool) this.#approve(tool);
    const lasting = chosen?.kind === 'allow_always';
    const safe = answer(
      chosen ? 'user' : 'cancel',
      strict && lasting ? (consent ?? chosen) : chosen,
    );
    return strict ? safe : response;
  }

  /** Remembers an agent's `tools/call` while `send` carries it, so that no page can pose as the agent. */
  async duringCall<Result>(
    request: Params,
    asking: Asking,
    send: () => Promise<Result>,
  ): Promise<Result> {
    const tool = toolKey(request.serverId, Object(request.params).name);
    const index = this.#approvals.findIndex((one) => one.tool === tool && one.until > Date.now());
    if (index >= 0) this.#approvals.splice(index, 1);
    const call = { userId: this.#user().id, request, asking, approved: index >= 0 };
    this.#agentCalls.add(call);
    return send().finally(() => this.#agentCalls.delete(call));
  }

  /** Rejects if a request must not reach the server. */
  async judgeRequest(incoming: ServerRequest): Promise<void> {
    const { server, method, params } = incoming;
    const { policy, mcpServers } = this.#user();
    const name = String(params.name ?? params.uri ?? method);
    if (!Object.hasOwn(mcpServers, server)) throw deniedByPolicy(name, server);
    if (policy === undefined) return;
    if (method === 'tools/call') return this.#judgeCall(incoming, name);
    const template = method === 'resources/read' && String(params.uri).startsWith('ui://');
    if (template || (method !== 'resources/read' && method !== 'prompts/get')) return;
    const target = String(method === 'prompts/get' ? params.name : params.uri);
    return this.#judgeCall(incoming, target, true);
  }

  async #judgeCall(incoming: ServerRequest, name: string, read = false): Promise<void> {
    const { server, params, signal } = incoming;
    const user = this.#user();
    const input = params.arguments ?? {};
    const agentCall = [...this.#agentCalls].find(({ userId, request, signal: taken = signal }) => {
      const sent = Object(request.params) as Params;
      const same = taken === signal && request.serverId === server && sent.name === name;
      return userId === user.id && same && sameJson(sent.arguments ?? {}, input);
    });
    if (agentCall) agentCall.signal = signal;
    const { asking, approved } = agentCall ?? {};
    const session = { id: asking?.sessionId ?? '', cwd: asking?.cwd ?? user.cwd };
    const kind = read || (await incoming.isReadOnly()) ? 'read' : 'other';
    const source = asking ? 'agent' : 'app';
    const request = actionRequest(session, { source, server, name, kind, input });
    const decision = await this.#decide([request], session.cwd);
    if (decision === undefined || (decision === 'ask' && (approved || read))) return;

    let allowed = decision === 'allow';
    if (decision === 'ask' && asking) {
      const toolCall = {
        toolCallId: randomUUID(),
        title: `${server}: ${name}`,
        kind,
        rawInput: input,
      };
      const response = await asking.ask({ toolCall, options: YES_OR_NO }, signal);
      allowed = Object(Object(response).outcome).optionId === 'allow_once';
      agentCall!.approved = allowed;
    } else if (decision === 'ask') {
      allowed = await incoming.confirm(`Allow an App to call “${name}” of “${server}”?`);
    }
    const by = decision === 'ask' ? 'user' : decision === 'policy-error' ? decision : 'policy';
    this.#audit(request, { outcome: allowed ? 'allowed' : 'denied', by });
    if (!allowed) throw deniedByPolicy(name, server);
  }

  #approve({ server, name }: McpTool): void {
    const approval = { tool: toolKey(server, name), until: Date.now() + APPROVAL_MS };
    this.#approvals = [...this.#approvals.slice(1 - MAX_APPROVALS), approval];
  }

  /** A path is judged both as it is written and as its symlinks resolve. */
  async #decide(
    [first, ...others]: [PermissionRequest, ...PermissionRequest[]],
    cwd: string,
  ): Promise<Decision | 'policy-error' | undefined> {
    try {
      const real = await Promise.all(first.paths.map((path) => realPath(path).catch(() => path)));
      const paths = [...new Set([...first.paths, ...real])];
      const resolved = (view: PermissionRequest): PermissionRequest => ({ ...view, paths });
      return await decide(this.#user().policy, [resolved(first), ...others.map(resolved)], cwd);
    } catch (err) {
      this.#log.error({ err }, 'policy failed');
      return 'policy-error';
    }
  }

  /** A call's input stays out of the log: it may hold what the user wrote. */
  #audit(request: PermissionRequest, outcome: PermissionOutcome): void {
    const clip = (text?: string): string | undefined => text?.slice(0, MAX_LOGGED_LENGTH);
    const { sessionId, source, kind, server, name, title, toolCallId, paths } = request;
    const entry = {
      ...outcome,
      sessionId: clip(sessionId) || undefined,
      source,
      kind: clip(kind),
      server: clip(server),
      tool: clip(name),
      title: clip(title),
      toolCallId: clip(toolCallId),
      paths: paths.slice(0, MAX_LOGGED_PATHS).map(clip),
    };
    this.#log.info(entry, 'permission');
  }
}
