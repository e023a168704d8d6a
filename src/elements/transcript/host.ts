import type { AppCall } from '../../apps/types.js';
import type { Problem } from '../../transport/problem.js';
import type { StringOverrides } from '../shared/strings.js';
import type { MessageAction, Renderers } from './extensions.js';

/** What the transcript needs from the element that shows it. */
export interface TranscriptHost {
  strings(): StringOverrides | undefined;
  renderers?(): Renderers | undefined;
  actions?(): readonly MessageAction[] | undefined;
  /** Receives the failure of a renderer or an action. */
  report?(problem: Problem): void;
  /** Called once for each call. The view's `teardown()` is awaited before it is removed. */
  createAppView(call: AppCall): HTMLElement;
  /** Gets each reply as it finishes, but none from a conversation that is being opened. */
  announce(text: string): void;
  /** Takes a prompt's id. Without these two, as in a recording, there are no buttons for them. */
  editPrompt?(id: string): void;
  retryTurn?(): void;
  /** Takes the subagent's session id. */
  cancelSubagent(id: string): void;
}
