import type { AppHost } from '../../apps/types.js';
import type { Client, Session } from '../../session/types.js';
import type { Store } from '../../transport/store.js';

/**
 * The key under which `<acp-session>` shares its {@link ConversationLink} with the elements in and
 * beside it. It is a registered symbol, so it holds between two copies of the script.
 */
export const LINK = Symbol.for('acp-elements.link');

/** Each is absent until the element has got that far, and is replaced with the agent or conversation. */
export interface ConversationParts {
  readonly client?: Client;
  readonly apps?: AppHost;
  readonly session?: Session;
}

export interface ConversationLink extends Store<ConversationParts> {
  /** The `<acp-session>`. A view takes the settings that it lacks from its properties. */
  readonly element: HTMLElement;
  /** Connects if need be, and resolves once a conversation is open. */
  ready(): Promise<Required<ConversationParts>>;
}
