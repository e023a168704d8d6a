import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { ContentBlock, PermissionRequest, StopReason } from '../../session/state.js';
import type { Problem } from '../../transport/problem.js';

export type SessionStatus =
  'idle' | 'connecting' | 'ready' | 'running' | 'reconnecting' | 'auth-required' | 'error';

export interface StatusDetail {
  readonly status: SessionStatus;
  /** Why the status is `error`. */
  readonly problem?: Problem;
}

export interface UpdateDetail {
  /** The conversation's id, or that of one of its subagents. */
  readonly sessionId: string;
  readonly update: SessionUpdate;
  /** It is history that is being loaded again. */
  readonly replay: boolean;
}

/** Holds the agent's reason, or the problem that broke the turn. */
export interface TurnEndDetail {
  readonly stopReason?: StopReason;
  readonly problem?: Problem;
}

export interface PromptDetail {
  readonly content: readonly ContentBlock[];
  /** Its text blocks, joined. */
  readonly text: string;
}

export interface PermissionDetail {
  readonly request: PermissionRequest;
  /** Answers with one of the request's options. Returns false if it was no longer pending. */
  respond(optionId: string): boolean;
}

declare global {
  interface HTMLElementEventMap {
    'acp-status': CustomEvent<StatusDetail>;
    'acp-update': CustomEvent<UpdateDetail>;
    'acp-turn-end': CustomEvent<TurnEndDetail>;
    'acp-error': CustomEvent<Problem>;
    'acp-prompt': CustomEvent<PromptDetail>;
    'acp-permission': CustomEvent<PermissionDetail>;
  }
}
