import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import type { ProblemError } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import type { Agent } from '../config/types.js';
import type { User } from '../core.js';
import type { GuestAllowances } from '../guests/allowances.js';
import type { Relay } from '../mcp-types.js';
import { Enforcer } from '../operator/enforcer.js';
import type { OperatorServices } from '../operator/events.js';
import { abandoned, idle, takenOver, unknownAgent } from '../problems.js';
import { signInsOf, type SignIns } from '../oauth/sign-ins.js';
import { createRelay } from '../relay/relay.js';
import type { RequestMemory } from '../request-memory.js';
import { AgentProcess } from './agent-process.js';
import { closeCodeOf, closeSocket } from './socket.js';
import type { Page } from './page.js';
import { unattendedTooLong } from './unattended.js';

/** How long a process that holds no prompt waits for a reload. */
const LINGER_MS = 30_000;
/** How long a relay socket counts as a page before it has asked anything of a server. */
const SILENT_RELAY_MS = 3000;

/** After this long with nothing to do, a guest's agent may be ended for someone who waits. */
const GUEST_IDLE_MS = 120_000;

/** Names one agent process with its MCP servers. */
export interface Address {
  readonly user: User;
  /** Absent on a gateway without agents, which can still relay. */
  readonly agent: Agent | undefined;
  readonly id: string;
  /** The gateway made the id, so no client can come back with it. */
  readonly anonymous: boolean;
  /** Another gateway has its process, and asks here about a conversation that this one owns. */
  readonly visitor?: boolean;
}

/** An agent process and the configured MCP servers, kept across a client's reconnections. */
export class Connection {
  readonly enforcer: Enforcer;
  readonly #address: Address;
  readonly #settings: GatewaySettings;
  readonly #memory: RequestMemory;
  readonly #signIns: SignIns;
  readonly #allowance: GuestAllowances | undefined;
  readonly #log: Logger;
  readonly #endings = new Set<Promise<unknown>>();
  readonly #relaySockets = new Set<WebSocket>();
  readonly #createdAt = Date.now();
  #page: Page | undefined;
  #process: AgentProcess | undefined;
  #relay: Relay | undefined;
  #attendedAt = Date.now();
  #busyAt = 0;
  /** True if the client reconnects by itself, so an idle process may be stopped. */
  yielding = false;
  activeAt = Date.now();

  constructor(address: Address, services: OperatorServices, log: Logger) {
    this.enforcer = new Enforcer(address.user, services, log);
    this.#address = address;
    this.#settings = services.settings;
    this.#memory = services.memory;
    this.#signIns = signInsOf(services);
    this.#allowance = address.user.guest && services.guests?.allowances;
    this.#log = log;
  }

  get relay(): Relay {
    const { env, limits } = this.#settings;
    const { maxMessageBytes } = limits;
    const cwd = process.cwd();
    const roots = (): string[] => {
      const open = [...(this.#process?.conversations ?? [])].flatMap(
        ({ metadata }) => metadata.cwd ?? [],
      );
      return open.length > 0 ? open : [this.#address.user.cwd];
    };
    return (this.#relay ??= createRelay({
      servers: this.enforcer.user.mcpServers,
      signIn: (name, config) => this.#signIns.for(this.#address.user.id, name, config),
      judge: (request) => this.enforcer.permissions.judgeRequest(request),
      counting: (params, serve) => this.#memory.during(this.#address.user.id, params, serve),
      cwd,
      env,
      roots,
      maxMessageBytes,
      log: this.#log,
    }));
  }

  /** Whether ending it now would interrupt no one. */
  get spare(): boolean {
    const conversations = [...(this.#process?.conversations ?? [])];
    const lent = conversations.some(({ holder }) => holder && holder !== this.#page);
    const dormant = this.#address.user.guest && Date.now() - this.activeAt > GUEST_IDLE_MS;
    const yields = this.yielding || Boolean(dormant);
    return (!this.attended || (yields && !lent)) && !this.busy;
  }

  /** Its servers may be running a call for a turn in another connection's process. */
  get busy(): boolean {
    return Boolean(this.#process?.busy || this.#relay?.busy);
  }

  /** It has no agent, and nothing has been asked of its servers. */
  get silent(): boolean {
    return !this.#process && !this.#relay?.used;
  }

  get attended(): boolean {
    if (!this.#process) {
      const isOverdue = this.silent && Date.now() - this.#createdAt > SILENT_RELAY_MS;
      return this.#relaySockets.size > 0 && !isOverdue;
    }
    const conversations = [...this.#process.conversations];
    return this.#page?.closed === false || conversations.some(({ holder }) => holder);
  }

  /** Serves `page` in place of the one before it, with a new process if there is none. */
  admit(page: Page): AgentProcess {
    const process = this.start();
    const before = this.#page;
    this.#page = page;
    before?.dismiss(takenOver());
    this.#attendedAt = this.activeAt = Date.now();
    return process;
  }

  start(): AgentProcess {
    const { agent } = this.#address;
    if (!agent) throw unknownAgent(undefined, []);
    return (this.#process ??= new AgentProcess({
      agent,
      user: this.#address.user,
      allowance: this.#allowance,
      settings: this.#settings,
      log: this.#log,
      enforcer: this.enforcer,
      memory: this.#memory,
      servers: Object.keys(this.#address.user.mcpServers),
      relay: () => this.relay,
      page: () => (this.#page?.present ? this.#page : undefined),
      broke: (reason) => this.endProcess(reason),
    }));
  }

  attachRelay(socket: WebSocket): void {
    this.relay.attach(socket);
    this.#relaySockets.add(socket);
    // Heartbeats and reconnections come by themselves, and show no use.
    socket.on('message', (data: Buffer) => {
      if (data.includes('"tools/call"')) this.activeAt = Date.now();
    });
    socket.once('close', () => this.#relaySockets.delete(socket));
  }

  /** The reason to close this connection, once it has expired. */
  expiry(now: number): ProblemError | undefined {
    const process = this.#process;
    if (this.attended) this.#attendedAt = now;
    const { unattendedMs } = this.#settings.limits;
    const busy = this.busy;
    if (busy) this.#busyAt = now;
    for (const conversation of process?.conversations ?? []) {
      const { holder, turns, releasedAt } = conversation;
      this.activeAt = Math.max(this.activeAt, holder?.activeAt ?? 0);
      if (!holder && turns.running && now - releasedAt >= unattendedMs) conversation.abandon();
    }
    const working = busy || (this.attended && this.#page?.peer.serving);
    this.activeAt = working ? now : Math.max(this.activeAt, this.#page?.activeAt ?? 0);
    if (!this.attended && now - this.#attendedAt >= this.#patience(busy)) {
      return busy ? unattendedTooLong() : abandoned();
    }
    return now - this.activeAt >= this.#settings.limits.idleMs ? idle() : undefined;
  }

  /** The MCP servers stay, so that the page's Apps go on working. */
  endProcess(reason: ProblemError): void {
    const [page, process] = [this.#page, this.#process];
    this.#page = this.#process = undefined;
    if (!process) return;
    const conversations = [...process.conversations];
    const ended = process.end(reason).finally(() => this.#endings.delete(ended));
    this.#endings.add(ended);
    // The last records and the errors for its open requests go out first.
    const stored = Promise.all(conversations.map((conversation) => conversation.pending()));
    void stored.then(() => setImmediate(() => page?.dismiss(reason)));
  }

  async end(reason: ProblemError): Promise<void> {
    this.endProcess(reason);
    for (const socket of this.#relaySockets)
      closeSocket(socket, closeCodeOf(reason), reason.problem.code);
    await Promise.allSettled([...this.#endings, this.#relay?.close()]);
  }

  /** The grace period that applies while no page is connected. */
  #patience(busy: boolean): number {
    const { limits } = this.#settings;
    // The grace period starts anew when a turn ends, within the bound on the whole.
    const busyMs = Math.max(0, this.#busyAt - this.#attendedAt);
    const graceMs = Math.max(
      limits.graceMs,
      Math.min(limits.graceMs + busyMs, limits.unattendedMs),
    );
    const process = this.#process;
    const prompted = [...(process?.conversations ?? [])].some(({ metadata }) => metadata.prompted);
    if (busy) return limits.unattendedMs;
    if (this.#address.anonymous) return prompted && !process?.support.reopenMethod ? graceMs : 0;
    if (!process && !this.#relay) return 0;
    return prompted ? graceMs : Math.min(graceMs, LINGER_MS);
  }
}
