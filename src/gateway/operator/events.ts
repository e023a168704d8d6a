import type { EventEmitter } from 'node:events';
import type { Problem } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import type { TurnEnd } from '../config/types.js';
import type { User } from '../core.js';
import type { Guests } from '../guests/guests.js';
import type { RecordStore } from '../store/types.js';

export interface PermissionOutcome {
  readonly outcome: 'allowed' | 'denied' | 'cancelled';
  /** `user` stands for the page, whose own policy or remembered answer may have decided. */
  readonly by: 'policy' | 'policy-error' | 'user' | 'cancel';
}

/** What happens to users, on every route. */
export type GatewayEvents = EventEmitter<{
  /** A limit or `onPrompt` refused a prompt or a process. */
  refused: [user: User, problem: Problem];
  turnStarted: [user: User];
  turnEnded: [turn: TurnEnd];
  permission: [user: User, outcome: PermissionOutcome];
  /** `disconnect` was called on this gateway. */
  disconnect: [userId: string];
}>;

export interface OperatorServices {
  readonly settings: GatewaySettings;
  readonly store: RecordStore;
  readonly events: GatewayEvents;
  readonly guests?: Guests;
}
