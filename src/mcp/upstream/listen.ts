// MCP 2026-07-28 sends notifications only on a stream that the client has asked for.
import { Backoff } from '../../transport/backoff.js';
import { RpcError } from '../../transport/json-rpc.js';
import { checkSubscription, delay, type Json } from '../protocol.js';
import { causeOf, type Handshake } from './handshake.js';
import { statusOf } from './problems.js';

interface ListenHooks {
  /** `again` is true after a gap, in which notifications may have been missed. */
  opened(again: boolean): void;
  lost(): void;
}

/** Keeps a stream open until `signal` aborts, the transport closes or the server refuses it. */
export async function keepListening(
  { client, transport }: Handshake,
  filter: Json,
  hooks: ListenHooks,
  signal: AbortSignal,
): Promise<void> {
  const backoff = new Backoff(1000, 30_000);
  for (let again = false; !transport.reason && !signal.aborted; again = true) {
    try {
      const { closed } = await client.listen(filter, { signal });
      backoff.connected();
      hooks.opened(again);
      await closed;
    } catch (error) {
      const status = statusOf(error);
      const refused = causeOf(error, transport) instanceof RpcError || (status && status < 429);
      if (refused) return;
    }
    if (signal.aborted) return;
    hooks.lost();
    await delay(backoff.next(), signal).catch(() => undefined);
  }
}

/** Gives `resources/subscribe` to a server that has only streams. They share one. */
export class ResourceStream {
  readonly #uris = new Set<string>();
  readonly #lost: () => void;
  #current: { handshake: Handshake; stream: AbortController } | undefined;

  constructor(lost: () => void) {
    this.#lost = lost;
  }

  /** Resolves once the server has been told, or has failed to take it. */
  async set(handshake: Handshake, uri: string, wanted: boolean): Promise<Json> {
    if (this.#uris.has(uri) === wanted && this.#current?.handshake === handshake) return {};
    if (wanted && !this.#uris.has(uri)) checkSubscription(uri, this.#uris.size);
    if (wanted) this.#uris.add(uri);
    else this.#uris.delete(uri);
    const [before, stream] = [this.#current, new AbortController()];
    this.#current = { handshake, stream };
    await new Promise<unknown>((done) => {
      if (this.#uris.size === 0) return done(undefined);
      const hooks = { opened: done, lost: () => done(this.#lost()) };
      const filter = { resourceSubscriptions: [...this.#uris] };
      void keepListening(handshake, filter, hooks, stream.signal).then(done);
    });
    before?.stream.abort();
    return {};
  }

  close(): void {
    this.#current?.stream.abort();
  }
}
