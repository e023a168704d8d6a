import { setTimeout as delay } from 'node:timers/promises';
import { PING } from '../transport/extensions.js';
import type { Address } from './acp/connection.js';
import type { Connections } from './acp/connections.js';
import type { OpenConversation } from './acp/conversation.js';
import type { Page, PageHandlers } from './acp/page.js';
import { SERVICE_RESTART } from './acp/socket.js';
import { gatewayStopped } from './problems.js';

const SWEEP_MS = 50;

interface Client {
  readonly address: Address;
  page(): Page<OpenConversation>;
  /** The number of its requests in flight. */
  requests: number;
}

/** Empties a gateway before it closes: running turns finish, and each page leaves as soon as it can. */
export class Drain {
  started = false;
  readonly #connections: Connections;
  readonly #clients = new Set<Client>();
  #responses = 0;

  constructor(connections: Connections) {
    this.#connections = connections;
  }

  /** The handlers of a page on a socket. */
  attach(local: PageHandlers, address: Address, page: () => Page<OpenConversation>): PageHandlers {
    const client: Client = { address, page, requests: 0 };
    this.#clients.add(client);
    return {
      notification: local.notification,
      request: async (incoming) => {
        // A turn that began now might be cut. Its client sends the prompt again to the next gateway.
        if (this.started && incoming.method === 'session/prompt') return new Promise(() => {});
        if (incoming.method === PING) return local.request(incoming);
        client.requests++;
        try {
          return await local.request(incoming);
        } finally {
          client.requests--;
        }
      },
      left: () => {
        this.#clients.delete(client);
        local.left();
      },
    };
  }

  /** Waits for an HTTP response too, until `closed` aborts. An AG-UI run ends with its stream. */
  waitFor(closed: AbortSignal): void {
    this.#responses++;
    closed.addEventListener('abort', () => this.#responses--);
  }

  /** Resolves with whether everything finished within `limitMs`. */
  async run(limitMs: number): Promise<boolean> {
    this.started = true;
    const deadline = performance.now() + limitMs;
    while (performance.now() < deadline) {
      const staying = [...this.#clients].filter((client) => this.#isWorking(client));
      for (const client of this.#clients) {
        if (client.page().present && !staying.includes(client))
          client.page().close(SERVICE_RESTART);
      }
      this.#connections.endSpare(gatewayStopped());
      if (staying.length === 0 && this.#responses === 0 && !this.#connections.busy) return true;
      await delay(SWEEP_MS);
    }
    return false;
  }

  /** A conversation can move only with its process, so a page whose process is busy would come right back. */
  #isWorking({ address, page, requests }: Client): boolean {
    if (requests > 0 || (!address.visitor && this.#connections.find(address)?.busy)) return true;
    return [...page().held.values()].some((one) => one.process?.busy || one.pending());
  }
}
