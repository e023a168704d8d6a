import type { SessionState } from '../session/state.js';
import type { Client, Session } from '../session/types.js';
import { sameJson } from '../transport/checks.js';
import { argumentsOf } from '../mcp/match.js';
import type { AppStorage } from './storage.js';
import type { AppCall } from './types.js';

/**
 * Whether calls that were stored under a conversation's id alone are this conversation's. An id is
 * not enough: many agents count from 1, so another user's conversation can have the same.
 */
function belongTo({ timeline, toolCalls }: SessionState, calls: readonly AppCall[]): boolean {
  const placed = ({ toolCallId, arguments: input }: AppCall): boolean =>
    toolCallId === undefined ||
    toolCalls.some(
      (call) => call.toolCallId === toolCallId && sameJson(argumentsOf(call) ?? input, input),
    );
  return timeline.length > 0 && calls.every(placed);
}

/** The App calls of whoever is the client's user now. The storage code loads when first needed. */
export class StoredCalls {
  readonly #endpoint: () => string | undefined;
  readonly #client: Client | undefined;
  #open: { scope: string; storage: Promise<AppStorage> } | undefined;

  /** While `endpoint` gives nothing, nothing is stored. */
  constructor(endpoint: () => string | undefined, client: Client | undefined) {
    this.#endpoint = endpoint;
    this.#client = client;
  }

  /** Where storage is refused or full, Apps work all the same and only do not outlive the page. */
  async use<Result>(action: (storage: AppStorage) => Promise<Result>): Promise<Result | undefined> {
    const endpoint = this.#endpoint();
    if (endpoint === undefined) return undefined;
    const { user, agent } = this.#client?.getSnapshot().gateway ?? {};
    const scope = user === undefined ? endpoint : JSON.stringify([endpoint, user, agent]);
    if (this.#open?.scope !== scope) {
      this.close();
      const storage = import('./storage.js').then(({ AppStorage }) => new AppStorage(scope));
      this.#open = { scope, storage };
    }
    return this.#open.storage.then(action).catch(() => undefined);
  }

  /**
   * A conversation's calls. Those that 0.1.0 stored name no user, and become this user's: by opening
   * the conversation, the gateway has confirmed its owner.
   */
  load(session: Session): Promise<AppCall[] | undefined> {
    const endpoint = this.#endpoint() ?? '';
    const state = session.getSnapshot();
    return this.use(async (storage) => {
      await storage.takeFrom(endpoint, session.id, (calls) => belongTo(state, calls));
      return storage.load(session.id);
    });
  }

  close(): void {
    this.#open?.storage.then((storage) => storage.close()).catch(() => undefined);
    this.#open = undefined;
  }
}
