import type { Player } from '../replay/player.js';
import type { GatewayHello } from '../transport/extensions.js';
import type { Problem } from '../transport/problem.js';
import type { Store } from '../transport/store.js';
import type { Draft } from './draft.js';
import type { Outbox } from './outbox.js';
import type { Records } from './records.js';
import type { ConversationEvents, ConversationOptions, ConversationState } from './types.js';

/** What the user has chosen. It outlasts a connection, but not a change of source or user. */
export interface Choices {
  /** Empty for the gateway's default. */
  agent?: string;
  /** Kept, so that there is a way back from an agent that does not start. */
  agents?: GatewayHello['agents'];
  /** The user has left the recording for the agent. */
  live?: boolean;
  /** Why the gateway refused a guest, who is shown the recording instead. */
  turnedAway?: Problem;
  player?: Player;
}

/** What a connection needs of the store that owns it. */
export interface Owner {
  readonly options: ConversationOptions;
  readonly store: Store<ConversationState>;
  readonly records: Records;
  readonly draft: Draft;
  readonly outbox: Outbox;
  readonly choices: Choices;
  /** The agent to connect to; empty for the gateway's default. */
  readonly agent: string;
  readonly replaying: boolean;
  changed(): void;
  emit<Name extends keyof ConversationEvents>(name: Name, event: ConversationEvents[Name]): void;
  /** The endpoint has said who the user is, or with undefined that it refuses the token. */
  identify(user: string | undefined): void;
  /** Connects anew, if `agent` is no longer the one in use. What waits for a session goes on waiting. */
  reconnect(): void;
  /** Goes back from the agent to the recording. */
  showRecording(reason: Problem): void;
  /** Resolves once the Apps on show have saved their work. */
  leaving(): Promise<unknown>;
}
