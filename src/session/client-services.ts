import type { ClientContext } from '@agentclientprotocol/sdk';
import type { Broker } from './broker.js';
import type { Reconnector } from './reconnector.js';
import type { SessionData } from './session-data.js';
import type { Client, ClientEvents, Session } from './types.js';

/** What a session needs of its client. */
export interface ClientServices {
  readonly client: Client;
  readonly reconnector: Reconnector;
  readonly broker: Broker;
  /** Makes a request that is safe to repeat: waits for the connection, and asks again if it drops. */
  call<Result>(request: (agent: ClientContext) => Promise<Result>): Promise<Result>;
  /** Makes a request on the present connection. Resolves with undefined if that closes first. */
  once<Result>(request: (agent: ClientContext) => Promise<Result>): Promise<Result | undefined>;
  sendCancel(sessionId: string): void;
  /** Stops the tool calls and questions that a cancelled turn leaves behind. */
  abortWork(session: Session & { readonly data: SessionData }): void;
  emit<Name extends keyof ClientEvents>(name: Name, event: ClientEvents[Name]): void;
  updated(event: ClientEvents['update']): void;
  turnEnded(event: ClientEvents['turn-end']): void;
  skipped(update: unknown): void;
  release(session: Session): void;
}
