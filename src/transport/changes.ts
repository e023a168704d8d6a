// The requests with which a client reviews and reverts what a conversation changed in its folder.
import type { Problem } from './problem.js';

/** With `{ sessionId }`, answered with {@link Changes}. */
export const LIST_CHANGES = '_acp-elements/changes/list';
/** With `{ sessionId, path }`, answered with {@link FileVersions}. */
export const READ_CHANGE = '_acp-elements/changes/read';
/** With `{ sessionId, target, confirmed? }`, answered with {@link RevertOutcome}. */
export const REVERT = '_acp-elements/changes/revert';

export interface ChangedFile {
  /** From the conversation's folder, with forward slashes. */
  readonly path: string;
  readonly status: 'added' | 'modified' | 'deleted';
  /** Lines. Both are absent for a file that is binary or not kept. */
  readonly added?: number;
  readonly removed?: number;
  /** The snapshots lack its content, because it is too large or unreadable. */
  readonly notKept?: boolean;
}

export interface Changes {
  /** In the order of their paths, up to a limit. */
  readonly files: readonly ChangedFile[];
  readonly total: number;
  /** The turns since which something can be reverted, oldest first. */
  readonly turns: readonly { readonly step: number; readonly prompt: string }[];
  /** The latest revert that can be undone. */
  readonly revert?: { readonly step: number; readonly files: number };
  /** Why there is no snapshot of the folder as it is now. */
  readonly problem?: Problem;
}

/** Both are absent if either is not text, or is too long to show. */
export interface FileVersions {
  readonly before?: string;
  readonly after?: string;
}

/** One file, everything since a turn began, or the files of an earlier revert. */
export type RevertTarget = { path: string } | { since: number } | { undo: number };

export interface RevertOutcome {
  /**
   * Files that someone else has changed since. If there are any, nothing was reverted: ask the
   * user, and repeat the request with these as `confirmed`.
   */
  readonly conflicts: readonly string[];
}
