import type { GatewaySettings } from '../config/settings.js';
import type { GatewayEvents } from '../operator/events.js';
import type { RequestMemory } from '../request-memory.js';
import type { RecordStore } from '../store/types.js';
import type { Connections } from './connections.js';
import type { OpenConversations } from './open-conversations.js';

/** What all clients of one gateway share. */
export interface Services {
  readonly settings: GatewaySettings;
  readonly connections: Connections;
  readonly store: RecordStore;
  readonly events: GatewayEvents;
  readonly conversations: OpenConversations;
  readonly memory: RequestMemory;
}
