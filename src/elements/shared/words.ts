import { chatStrings, type ChatStringKey } from './chat-strings.js';
import { translator, type Translate } from './strings.js';
import type { RenderContext } from './view.js';

/** The words that load with the connection. */
export const wordsOf = ({ context }: RenderContext): Translate<ChatStringKey> =>
  translator(chatStrings, () => context.element.strings);

export const agentNameOf = ({ state, t }: RenderContext): string =>
  state.agentTitle ?? t('session.label');
