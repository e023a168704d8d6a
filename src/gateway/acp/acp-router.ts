import { randomUUID } from 'node:crypto';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import { z } from 'zod';
import { LIST_CHANGES, READ_CHANGE, REVERT } from '../../transport/changes.js';
import { FIND_FILES, FORK, READ_FILE } from '../../transport/extensions.js';
import { END_AGENT, ownMeta, PING, USER } from '../../transport/extensions.js';
import { READ, RENAME, STOP, WATCH } from '../../transport/extensions.js';
import type { Params } from '../../transport/json-rpc.js';
import type { Incoming } from '../../transport/peer.js';
import { ProblemError, toProblem } from '../../transport/problem.js';
import { SAVE } from '../../transport/saved.js';
import { greetGuest } from '../guests/greet-guest.js';
import { badRequest, methodNotAllowed, sessionNotOpen } from '../problems.js';
import type { Scope } from '../store/types.js';
import { opaqueUserId } from '../user-key.js';
import type { AgentProcess } from './agent-process.js';
import { MCP_MESSAGE } from './page-requests.js';
import { changeRequest } from './change-requests.js';
import type { Channel } from './channel.js';
import type { Address } from './connection.js';
import { logFor } from './connections.js';
import type { OpenConversation } from './conversation.js';
import { checked, ofSession, vendorMeta, withApiKey, withSafeMeta } from './guards.js';
import { findFiles, readFile, type FileContext } from './file-requests.js';
import { fork } from './fork.js';
import { greet } from './hello.js';
import { renameConversation, stopConversation } from './history-requests.js';
import type { HistoryAccess } from './history-requests.js';
import { listSessions } from './list-sessions.js';
import { Page } from './page.js';
import type { PageHandlers } from './page.js';
import type { Services } from './services.js';
import { SessionOpener } from './session-opener.js';
import { StorageBudget } from './storage-budget.js';

/** Passed to the agent as they are, like vendors' methods. Any other must name an open session. */
const SESSIONLESS = ['authenticate', 'logout', 'auth/status'];
const OPENING = ['session/new', 'session/load', 'session/resume', FORK];
const ON_SESSION = ['session/set_mode', 'session/set_config_option', 'session/set_model'];

const clientHello = z
  .object({
    instance: z.string().max(4096),
    batch: z.boolean().optional(),
    parts: z.boolean().optional(),
    standby: z.enum(['always', 'resume']).optional(),
    saved: z.boolean().optional(),
  })
  .optional();
/** A conversation keeps the id of its mode. */
const settingParams = z.object({ modeId: z.string().max(4096).optional() });
const promptParams = ofSession.extend({ prompt: z.array(z.looseObject({ type: z.string() })) });
const promptMeta = z
  .object({
    promptId: z.string().max(200).default(randomUUID),
    origin: z.object({ app: z.string() }).optional(),
  })
  .prefault({});

/** Wraps the router's handlers. `page` may be called once the router has been constructed. */
export type Interceptor = (
  handlers: PageHandlers,
  address: Address,
  page: () => Page<OpenConversation>,
) => PageHandlers;

/** Serves one client's ACP requests: the gateway answers what it stores, and forwards the rest. */
export class AcpRouter {
  readonly page: Page<OpenConversation>;
  readonly #address: Address;
  readonly #services: Services;
  readonly #scope: Scope;
  readonly #log: Logger;
  readonly #budget: StorageBudget;
  readonly #opener: SessionOpener;
  /** The process of its own connection, from `initialize` on. */
  #process: AgentProcess | undefined;

  constructor(channel: Channel, address: Address, services: Services, intercept: Interceptor) {
    const { settings } = services;
    this.#address = address;
    this.#services = services;
    this.#budget = new StorageBudget(services, address.user);
    this.#scope = { user: address.user.id, agent: address.agent?.name ?? '' };
    this.#log = logFor(address, settings);
    const handlers = {
      request: (incoming: Incoming) => this.#request(incoming),
      notification: (method: string, params: Params) => this.#notification(method, params),
      left: () => {
        for (const conversation of this.page.held.values()) conversation.release();
        this.#process?.asks.deliver();
      },
    };
    this.page = new Page(
      channel,
      intercept(handlers, address, () => this.page),
      settings,
      this.#log,
    );
    this.#opener = new SessionOpener(this.page, address, this.#scope, services, this.#log);
  }

  get #history(): HistoryAccess {
    const { conversations } = this.#services;
    return { conversations, scope: this.#scope, user: this.#address.user };
  }

  async #request(incoming: Incoming): Promise<unknown> {
    const { method, params } = incoming;
    const { page } = this;
    if (method === PING) return {};
    if (method === USER) return { user: opaqueUserId(this.#services.settings, this.#address.user) };
    page.activeAt = Date.now();
    this.#log.debug({ method: method.slice(0, 100) }, 'request');
    if (method === 'initialize') return this.#initialize(incoming);
    const process = this.#process;
    if (!process && !this.#address.visitor) throw badRequest('initialize must come first');
    if (!page.present) await process?.initialized;
    if (process && OPENING.includes(method)) process.enforcer.checkRequest(method, params);

    switch (method) {
      case 'session/new':
        if (!process) throw methodNotAllowed(method);
        return this.#opener.create(incoming, process);
      case 'session/load':
        return this.#opener.load(incoming, process);
      case 'session/resume':
        return this.#opener.resume(incoming, process);
      case 'session/prompt':
        return this.#prompt(incoming);
      case 'session/list':
        return this.#list(params);
      case 'session/close':
        return this.#root(params).close();
      case 'session/delete':
        return this.#delete(params);
      case WATCH:
        return this.#services.conversations.activity.watch(this.#address.user, page);
      case READ:
        return this.#root(params).status.read();
      case STOP:
        return stopConversation(params, this.#history);
      case RENAME:
        return renameConversation(params, this.#history);
      case SAVE:
        return this.#save(params);
      case END_AGENT:
        return this.#root(params).endAgent();
      case FIND_FILES:
        return findFiles(params, this.#files(params));
      case READ_FILE:
        return readFile(params, this.#files(params));
      case LIST_CHANGES:
      case READ_CHANGE:
      case REVERT:
        return changeRequest(method, params, this.#files(params));
      case FORK:
        return fork(incoming, this.#root(params), this.#services, this.#address.user, this.#scope);
      default:
        return this.#pass(incoming, process);
    }
  }

  #notification(method: string, params: Params): void {
    const { page } = this;
    const conversation = this.#holding(params.sessionId);
    page.activeAt = Date.now();
    if (method === 'session/cancel') {
      conversation?.cancel(params.sessionId);
    } else if (method === MCP_MESSAGE) {
      const held = [...page.held.values()].map(({ process }) => process);
      for (const process of new Set([this.#process, ...held])) process?.asks.notify(page, params);
    } else if (method.startsWith('_')) {
      const process = params.sessionId === undefined ? this.#process : conversation?.process;
      const safe = withSafeMeta(params, this.#services.settings);
      if (!process?.enforcer.allowsVendorMethods) return;
      process.stdio.peer.notify(method, conversation?.toAgent(safe) ?? safe);
    }
  }

  async #initialize({ params, reply }: Incoming): Promise<void> {
    const { page } = this;
    const { settings, connections } = this.#services;
    const { user } = this.#address;
    const hello = checked(clientHello, ownMeta(params));
    page.introduce(hello);
    if (this.#address.visitor) return void (page.present = true);
    if (user.guest && !this.#process) await greetGuest(this.#services, user, page, hello?.standby);
    let connection;
    try {
      if (!this.#process) {
        connection = connections.claim(this.#address);
        this.#process = connection.admit(page);
      }
      const { agent, asks } = this.#process;
      const answer = await this.#process.initialize(withSafeMeta(params, settings));
      reply(greet(answer.value, agent, this.#address.user, settings));
      page.present = !page.closed;
      asks.deliver();
    } catch (error) {
      const reason = new ProblemError(toProblem(error, 'agent-not-started', 'Check the agent.'));
      // A guest who waits in line asks every two seconds.
      if (!reason.problem.place) this.#log.warn({ problem: reason.problem }, 'connection failed');
      connection?.endProcess(reason);
      setImmediate(() => page.dismiss(reason));
      throw reason;
    }
  }

  async #save(params: Params): Promise<void> {
    const counting = this.#budget.pending();
    if (counting) await counting;
    await this.#root(params).saved.save(params, this.page, this.#budget.spend);
  }

  #prompt({ params, signal }: Incoming): Promise<unknown> {
    const prompt = checked(promptParams, params).prompt as ContentBlock[];
    const meta = checked(promptMeta, ownMeta(params));
    const extra = vendorMeta(params, this.#services.settings);
    return this.#root(params).prompt({ ...meta, prompt }, extra, signal);
  }

  #list(params: Params): Promise<unknown> {
    const { user } = this.#address;
    const held = [...this.page.held.keys()];
    const lister = { store: this.#services.store, scope: this.#scope, user, held, log: this.#log };
    return listSessions(params, lister);
  }

  async #delete(params: Params): Promise<void> {
    const { sessionId } = checked(ofSession, params);
    const { store, conversations } = this.#services;
    await conversations
      .use(this.#scope, sessionId, async (conversation) => {
        await conversation.delete(this.page, this.#process);
        await conversation.changes.remove(this.#address.user);
      })
      // One that cannot be opened can still be deleted, unless another gateway has it.
      .catch(() => store.remove(this.#scope, sessionId));
  }

  #pass({ method, params, signal }: Incoming, process?: AgentProcess): Promise<unknown> {
    const safe = withSafeMeta(params, this.#services.settings);
    const vendor = method.startsWith('_');
    if (ON_SESSION.includes(method)) checked(settingParams, params);
    if (ON_SESSION.includes(method) || (vendor && params.sessionId !== undefined)) {
      const conversation = this.#holding(params.sessionId);
      if (!conversation) throw sessionNotOpen(String(params.sessionId));
      return conversation.request(method, safe, signal);
    }
    if (!process || (!vendor && !SESSIONLESS.includes(method))) throw methodNotAllowed(method);
    process.enforcer.checkRequest(method, safe);
    const sent = method === 'authenticate' ? withApiKey(safe, params) : safe;
    return process.stdio.peer.request(method, sent, signal);
  }

  #files(params: Params): FileContext {
    const { settings } = this.#services;
    return { conversation: this.#root(params), user: this.#address.user, settings };
  }

  #root(params: Params): OpenConversation {
    const { sessionId } = checked(ofSession, params);
    const conversation = this.page.held.get(sessionId);
    if (!conversation) throw sessionNotOpen(sessionId);
    return conversation;
  }

  /** The held conversation that has this session as its root or as a subagent. */
  #holding(sessionId: unknown): OpenConversation | undefined {
    const { held } = this.page;
    const root = held.get(sessionId as string);
    return root ?? [...held.values()].find(({ subagents }) => subagents.has(sessionId));
  }
}
