import type { EventEmitter } from 'node:events';
import type { Problem } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import type { User } from '../core.js';
import type { Guests } from '../guests/guests.js';
import type { RequestMemory } from '../request-memory.js';
import type { RecordStore } from '../store/types.js';

/** Raised on every route, for the metrics. */
export type GatewayEvents = EventEmitter<{
  /** A limit or `onPrompt` refused a prompt or a process. */
  refused: [user: User, problem: Problem];
  /** `disconnect` was called on this gateway. */
  disconnect: [userId: string];
}>;

export interface OperatorServices {
  readonly settings: GatewaySettings;
  readonly store: RecordStore;
  readonly events: GatewayEvents;
  readonly memory: RequestMemory;
  readonly guests?: Guests;
}
