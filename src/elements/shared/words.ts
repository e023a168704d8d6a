import { chatStrings, type ChatStringKey } from './chat-strings.js';
import { translator, type Translate } from './strings.js';
import type { View } from './view.js';

/** The words that load with the connection. */
export const wordsOf = ({ link }: View): Translate<ChatStringKey> =>
  translator(chatStrings, () => link.element.strings);

export const agentNameOf = ({ state, t }: View): string => state.agentTitle ?? t('session.label');
