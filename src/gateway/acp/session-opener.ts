import type { Logger } from 'pino';
import { z } from 'zod';
import { asJson } from '../../mcp/protocol.js';
import { META, ownMeta, TAKEN_OVER, type LoadMeta } from '../../transport/extensions.js';
import type { Params } from '../../transport/json-rpc.js';
import type { Incoming } from '../../transport/peer.js';
import type { OpenedMeta } from '../../transport/saved.js';
import { conversationMoved } from '../cluster/problems.js';
import { startInMode } from '../operator/session-start.js';
import { requestSize } from '../request-memory.js';
import type { Scope } from '../store/types.js';
import type { Services } from './services.js';
import type { AgentProcess } from './agent-process.js';
import type { Address } from './connection.js';
import type { OpenConversation } from './conversation.js';
import { checked, confineSetup, ofSession, ownServersOf, readSetup } from './guards.js';
import type { Page } from './page.js';
import { settingsOf } from './session-settings.js';

const loadMeta = z
  .object({ after: z.int().min(0).default(0), revision: z.int().min(0).optional() })
  .prefault({});

/** Serves one client's `session/new`, `session/load` and `session/resume`. */
export class SessionOpener {
  readonly #page: Page<OpenConversation>;
  readonly #address: Address;
  readonly #scope: Scope;
  readonly #services: Services;
  readonly #log: Logger;

  constructor(
    page: Page<OpenConversation>,
    address: Address,
    scope: Scope,
    services: Services,
    log: Logger,
  ) {
    this.#page = page;
    this.#address = address;
    this.#scope = scope;
    this.#services = services;
    this.#log = log;
  }

  async create({ params, reply }: Incoming, process: AgentProcess): Promise<void> {
    const { settings, conversations } = this.#services;
    const setup = await confineSetup(readSetup(params, settings), this.#address.user);
    const { cwd } = setup;
    await process.create(setup, async (agentSessionId, given) => {
      const answer = await startInMode(this.#address.user.mode, given, process.stdio, this.#log);
      return conversations.create(this.#scope, { agentSessionId, cwd }, (conversation) => {
        this.#keepSetup(conversation, params);
        conversation.begin(this.#page, process, setup, answer);
        const _meta = { ...asJson(answer._meta), [META]: this.#opened(cwd, 0) };
        reply({ ...answer, sessionId: conversation.id, _meta });
      });
    });
  }

  /** `own` is the process of the client's connection. A client of another gateway has none here. */
  load(incoming: Incoming, own: AgentProcess | undefined): Promise<void> {
    return this.resume(incoming, own, checked(loadMeta, ownMeta(incoming.params)));
  }

  async resume(
    { params, reply }: Incoming,
    own: AgentProcess | undefined,
    from: Partial<LoadMeta> = {},
  ): Promise<void> {
    const { settings, conversations } = this.#services;
    const { sessionId } = checked(ofSession, params);
    const given = readSetup(params, settings);
    const { user } = this.#address;
    await conversations.use(this.#scope, sessionId, (conversation) => {
      const process = own ?? conversation.process;
      if (!process) {
        // With no process to keep it here, it goes to the visitor's gateway.
        conversation.holder?.tell(TAKEN_OVER, { sessionId });
        conversation.release();
        throw conversationMoved();
      }
      const { metadata } = conversation;
      const { cwd = user.cwd } = metadata;
      const way = { process, setup: () => confineSetup({ ...given, cwd }, user) };
      this.#keepSetup(conversation, params);
      const answer = (revision: number): void =>
        reply({ ...settingsOf(metadata), _meta: { [META]: this.#opened(cwd, revision) } });
      return conversation.open(this.#page, way, from, answer);
    });
  }

  /** A conversation keeps the request that opened it, to open it again in a new process. */
  #keepSetup(conversation: OpenConversation, params: Params): void {
    conversation.pageServers = ownServersOf(params);
    conversation.memory.set('setup', requestSize(params));
  }

  #opened(cwd: string, revision: number): OpenedMeta {
    return this.#page.takesValues ? { cwd, revision } : { cwd };
  }
}
