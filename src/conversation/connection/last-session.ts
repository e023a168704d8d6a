import type { Client, Session } from '../../session/types.js';
import type { Owner } from '../owner.js';

/** Remembers the conversation on show, and says which to open first. */
export class LastSession {
  readonly #owner: Owner;
  readonly #client: Client;
  /** The choice with which the client was made. */
  readonly #agent: string;

  constructor(owner: Owner, client: Client) {
    this.#owner = owner;
    this.#client = client;
    this.#agent = owner.agent;
  }

  /** The one that the page names, or else this user's last with this agent. */
  first(): { id?: string; remembered: boolean } {
    const { options, records } = this.#owner;
    const { agent = '', sessionId, sessions } = records.unclaimed ?? records.current;
    if (agent !== this.#agent) {
      return { id: sessions?.[this.#client.getSnapshot().gateway?.agent ?? ''], remembered: true };
    }
    return { id: options.sessionId || sessionId, remembered: !options.sessionId };
  }

  opened({ id }: Session): void {
    const { records, draft } = this.#owner;
    const { unclaimed } = records;
    const { gateway } = this.#client.getSnapshot();
    records.save({
      connectionId: this.#client.connectionId,
      agent: this.#agent,
      sessionId: id,
      sessions: gateway && { ...records.current.sessions, [gateway.agent]: id },
    });
    // A gateway opens a conversation only for its owner.
    if (unclaimed?.sessionId !== id) return;
    records.removeUnclaimed();
    draft.merge(unclaimed.draft);
  }
}
