import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import type { AppBackend } from '../../mcp/types.js';
import { RateLimit } from './rate-limit.js';

/** The JSON-RPC code that the Apps specification gives to a host's refusal. */
export const REFUSED = -32000;

/** An App is cut off when it sends this many times its allowance for a second within the span. */
const FLOOD_FACTOR = 200;
const FLOOD_SPAN_MS = 10_000;

interface Incoming {
  jsonrpc?: unknown;
  id?: string | number;
  method?: unknown;
  params?: { content?: unknown; requestId?: unknown } | null;
}

/** The port of one App. Limits apply before any schema is checked, so that a flood costs little. */
export class AppTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: () => void;
  onflood?: () => void;
  onfailure?: (request: { method: string; message: string }) => void;

  readonly #port: MessagePort;
  readonly #backend: AppBackend;
  readonly #perSecond: number;
  readonly #requests: RateLimit;
  readonly #logs: RateLimit;
  readonly #everything: RateLimit;
  /** The method of each request of the App that has no answer yet. */
  readonly #unanswered = new Map<unknown, string>();
  #closed = false;

  constructor(port: MessagePort, backend: AppBackend, requestsPerSecond: number) {
    this.#port = port;
    this.#backend = backend;
    this.#perSecond = requestsPerSecond;
    this.#requests = new RateLimit(requestsPerSecond, 1000);
    this.#logs = new RateLimit(requestsPerSecond, 1000);
    this.#everything = new RateLimit(requestsPerSecond * FLOOD_FACTOR, FLOOD_SPAN_MS);
  }

  async start(): Promise<void> {
    this.#port.onmessage = ({ data }) => this.#receive(data);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#backend.trace('out', message);
    this.#port.postMessage(message);
    if ('method' in message) return;
    const method = this.#unanswered.get(message.id);
    this.#unanswered.delete(message.id);
    if (method && 'error' in message) this.onfailure?.({ method, message: message.error.message });
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.#port.onmessage = null;
    this.#port.close();
    this.onclose?.();
  }

  #receive(message: Incoming | null | undefined): void {
    if (!this.#everything.take()) {
      this.onflood?.();
      void this.close();
      return;
    }
    if (message?.jsonrpc !== '2.0') return;
    const { id, method, params } = message;
    if (method === 'notifications/message' && !this.#logs.take()) return;
    if (method !== undefined && id !== undefined && !this.#requests.take()) {
      const text = `An App may make ${this.#perSecond} requests a second (requestsPerSecond).`;
      this.#port.postMessage({ jsonrpc: '2.0', id, error: { code: REFUSED, message: text } });
      return;
    }
    this.#backend.trace('in', message);
    if (typeof method === 'string' && id !== undefined) this.#unanswered.set(id, method);
    if (method === 'notifications/cancelled') this.#unanswered.delete(params?.requestId);
    // The specification's example has one block where its schema has a list.
    if (method === 'ui/message' && params?.content) params.content = [params.content].flat();
    this.onmessage?.(message as JSONRPCMessage);
  }
}
