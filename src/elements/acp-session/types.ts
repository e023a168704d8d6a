import type {
  PermissionDetail,
  PromptDetail,
  SessionStatus,
  StatusDetail,
  TurnEndDetail,
  UpdateDetail,
} from '../../conversation/types.js';
import type { Problem } from '../../transport/problem.js';

export type {
  PermissionDetail,
  PromptDetail,
  SessionStatus,
  StatusDetail,
  TurnEndDetail,
  UpdateDetail,
};

export interface ToggleDetail {
  /** Whether the floating panel is now open. */
  readonly open: boolean;
}

export interface OpenFileDetail {
  /** As the agent gave it, which is usually absolute. */
  readonly path: string;
  /** Counted from 1. */
  readonly line?: number;
}

declare global {
  interface HTMLElementEventMap {
    'acp-status': CustomEvent<StatusDetail>;
    'acp-update': CustomEvent<UpdateDetail>;
    'acp-turn-end': CustomEvent<TurnEndDetail>;
    'acp-error': CustomEvent<Problem>;
    'acp-prompt': CustomEvent<PromptDetail>;
    'acp-permission': CustomEvent<PermissionDetail>;
    'acp-open-file': CustomEvent<OpenFileDetail>;
    'acp-toggle': CustomEvent<ToggleDetail>;
  }
}
