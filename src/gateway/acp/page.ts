import type { Logger } from 'pino';
import { CLOSE_PROBLEM, PROBLEM } from '../../transport/extensions.js';
import type { ClientHello } from '../../transport/extensions.js';
import { INVALID_REQUEST, parseMessage, RpcError } from '../../transport/json-rpc.js';
import { Peer } from '../../transport/peer.js';
import type { PeerHandlers } from '../../transport/peer.js';
import type { ProblemError } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import type { Text } from '../heap.js';
import { tooLarge } from '../problems.js';
import { Quota } from '../quota.js';
import { UpdateBatch } from './batch.js';
import type { Channel } from './channel.js';
import { closeCodeOf } from './socket.js';

const POLICY_VIOLATION = 1008;
const NOT_JSON_RPC = 'Invalid request: not a JSON-RPC message';
const WARNINGS_A_MINUTE = 20;

export interface PageHandlers extends PeerHandlers {
  /** The socket has closed. */
  left(): void;
}

/** One client on one socket. */
export class Page<Held = unknown> {
  readonly peer: Peer;
  /** The conversations that it holds, by id. */
  readonly held = new Map<string, Held>();
  /** Set for a client that knows our extensions. */
  hello: ClientHello | undefined;
  /** It takes a conversation's saved values. */
  takesValues = false;
  /** Its `initialize` has been answered, and it has not gone. */
  present = false;
  closed = false;
  /** It says when the user has seen a turn end, so holding a conversation does not count as reading it. */
  reportsReading = false;
  /** When it last asked for something other than a ping. */
  activeAt = Date.now();
  readonly #channel: Channel;
  readonly #left: () => void;
  #takesBatches = false;
  readonly #deadline: NodeJS.Timeout;
  readonly #batch = new UpdateBatch((text) => this.#write(text));

  constructor(channel: Channel, handlers: PageHandlers, { limits }: GatewaySettings, log: Logger) {
    this.#channel = channel;
    this.#left = handlers.left;
    this.peer = new Peer({ ...handlers, send: (message) => this.send(JSON.stringify(message)) });
    this.#deadline = setTimeout(() => this.close(POLICY_VIOLATION), limits.startMs);
    this.#deadline.unref();

    const warnings = new Quota(WARNINGS_A_MINUTE);
    const receive = (text: string): void => {
      if (this.closed) return;
      const { maxMessageBytes } = limits;
      const refusal =
        Buffer.byteLength(text) > maxMessageBytes ? tooLarge(maxMessageBytes) : undefined;
      const received = parseMessage(text, refusal);
      const fault = received ? received.refusal : new RpcError(INVALID_REQUEST, NOT_JSON_RPC);
      try {
        if (fault && received?.message.id === undefined) this.peer.refuse(null, fault);
        else if (received) this.peer.receive(received);
      } catch (error) {
        if (warnings.take()) log.warn({ err: error }, 'client message skipped');
      }
    };
    channel.listen(receive, () => this.#leave());
  }

  get instance(): string | undefined {
    return this.hello?.instance;
  }

  /** Takes what its `initialize` says about it. */
  introduce(hello: ClientHello | undefined): void {
    clearTimeout(this.#deadline);
    this.hello ??= hello;
    this.takesValues ||= hello?.saved === true;
    this.#takesBatches ||= hello?.batch === true && !this.#channel.isLocal;
    if (hello?.parts) this.#channel.allowParts?.();
  }

  send(text: Text): void {
    this.#batch.flush();
    this.#write(text);
  }

  /** A `session/update` may wait a moment for the next ones. */
  sendUpdate(text: Text, waitedMs: number): void {
    if (this.#takesBatches && typeof text === 'string') this.#batch.add(text, waitedMs);
    else this.send(text);
  }

  congestion(): Promise<void> | undefined {
    return this.#channel.congestion();
  }

  /** Sends one of our own notifications, if the client knows them. */
  tell(method: string, params: object): void {
    if (this.instance !== undefined) this.peer.notify(method, params);
  }

  /** Closes the socket. Unless another gateway can go on, it tells the client why and not to come back. */
  dismiss(reason: ProblemError): void {
    const code = closeCodeOf(reason);
    if (code === CLOSE_PROBLEM) this.tell(PROBLEM, reason.problem);
    this.close(code);
  }

  close(code: number): void {
    if (this.closed) return;
    this.#leave();
    this.#channel.close(code);
  }

  #write(text: Text): void {
    if (!this.closed) this.#channel.send(text);
  }

  #leave(): void {
    if (this.closed) return;
    this.closed = true;
    this.present = false;
    clearTimeout(this.#deadline);
    this.peer.close(new Error('The page has gone.'));
    this.#left();
  }
}
