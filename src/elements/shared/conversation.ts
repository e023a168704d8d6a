import { createContext } from '@lit/context';
import type { AppHost } from '../../apps/types.js';
import type { ConversationStore, Mention } from '../../conversation/types.js';
import type { Client, Session } from '../../session/types.js';
import type { Store } from '../../transport/store.js';
import type { AppSandbox } from '../mcp-app-view/types.js';
import type { MessageAction, Renderers } from '../transcript/extensions.js';
import type { StringOverrides } from './strings.js';

/**
 * The key under which `<acp-session>` shares its {@link ConversationContext} with the elements in and
 * beside it. It is a registered symbol, so it holds between two copies of the script.
 */
export const CONTEXT = Symbol.for('acp-elements.context');

export const conversationContext = createContext<ConversationContext>(CONTEXT);

/** Each is absent until the element has got that far, and is replaced with the agent or conversation. */
export interface ConversationParts {
  readonly client?: Client;
  readonly apps?: AppHost;
  readonly session?: Session;
  /** The gateway's opaque id of the user. */
  readonly user?: string;
}

/** Gives what the page offers for the text after an `@`. */
export type MentionSource = (query: string) => readonly Mention[] | Promise<readonly Mention[]>;

/** The properties of `<acp-session>` that the elements of its conversation read. */
export interface SessionSettings {
  readonly src?: string;
  readonly client?: Client;
  readonly theme?: string;
  readonly placeholder?: string;
  readonly sandboxUrl: string | undefined;
  readonly appSandbox: AppSandbox | undefined;
  readonly strings?: StringOverrides;
  readonly renderers?: Renderers;
  readonly actions?: readonly MessageAction[];
  readonly mentions?: MentionSource;
}

/** Its listeners are also called when a setting of `element` changes. */
export interface ConversationContext extends Store<ConversationParts> {
  /** The `<acp-session>`. A view takes the settings that it lacks from its properties. */
  readonly element: HTMLElement & SessionSettings;
  readonly conversation: ConversationStore;
  /** The composers of the conversation. `element.focus()` goes to the first. */
  readonly composers: Set<HTMLElement>;
  /** Holds the only requests that are shown, while a fullscreen App hides the others. */
  requestsHolder?: HTMLElement;
  /** Makes `holder` the {@link requestsHolder}, until `signal` aborts. */
  showRequestsIn(holder: HTMLElement, signal: AbortSignal): void;
  /** Connects if need be, and resolves once a conversation is open. */
  ready(): Promise<Required<Omit<ConversationParts, 'user'>>>;
  /** Says it to screen readers. */
  announce(text: string): void;
  /** Lets the `connect` attribute count this node's visibility and use, until `signal` aborts. */
  watch(node: Element, signal?: AbortSignal): void;
}
