import type { ChangesStringKey } from './acp-changes/strings.js';
import type { ComposerStringKey } from './acp-composer/strings.js';
import type { ViewerStringKey } from './file-viewer/strings.js';
import type { DevtoolsStringKey } from './acp-devtools/strings.js';
import type { HistoryStringKey } from './acp-history/strings.js';
import type { AnswerStringKey } from './acp-requests/answer-strings.js';
import type { ChatStringKey } from './shared/chat-strings.js';
import type { BaseStringKey } from './shared/base-strings.js';
import type { ViewStringKey } from './mcp-app-view/strings.js';
import type { TranscriptStringKey } from './transcript/strings.js';

/** A problem's cause has the key `problem.CODE`, and its remedy `problem.CODE.remedy`. */
export type StringKey =
  | BaseStringKey
  | ChatStringKey
  | ChangesStringKey
  | HistoryStringKey
  | AnswerStringKey
  | ComposerStringKey
  | ViewerStringKey
  | TranscriptStringKey
  | ViewStringKey
  | DevtoolsStringKey
  | `problem.${string}`;

/** Replacements for the elements' words. `{name}` marks where a value goes. */
export type Strings = { readonly [Key in StringKey]?: string };
