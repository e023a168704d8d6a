import type { ConversationOptions, ConversationStorage } from '../../conversation/types.js';
import type { Problem } from '../../transport/problem.js';
import { connectedCode } from '../load-connected.js';
import { emit } from '../shared/emit.js';

const CHOICES = [
  ['connectOn', 'connect', ['visible', 'interaction', 'manual']],
  ['persist', 'persist', ['tab', 'local', 'off']],
  ['appMessages', 'app-messages', ['gesture', 'send', 'confirm', 'off']],
  ['layout', 'layout', ['inline', 'floating', 'custom']],
] as const;

export type OptionProperties = HTMLElement &
  ConversationOptions & { [Name in (typeof CHOICES)[number][0]]?: string };

function storageOf(persist = 'tab'): ConversationStorage | undefined {
  try {
    return persist === 'tab' ? sessionStorage : persist === 'local' ? localStorage : undefined;
  } catch {
    // Where storage is blocked, reading `localStorage` itself throws.
    return undefined;
  }
}

function invalidAttributes(element: OptionProperties): Problem[] {
  return CHOICES.flatMap(([property, attribute, values]) => {
    const value = element[property];
    if (value == null || (values as readonly string[]).includes(value)) return [];
    const message = `The ${attribute} attribute cannot be “${value}”.`;
    return { code: 'bad-attribute', message, remedy: `Use one of: ${values.join(', ')}.` };
  });
}

/** The element's properties as its store's options. */
export function optionsOf(element: OptionProperties): ConversationOptions {
  const { src, token, agent, cwd, sessionId, client, replay, servers, tools, policy } = element;
  return {
    ...{ src, token, agent, cwd, sessionId, client, replay, servers, tools, policy },
    instructions: element.instructions,
    mode: element.mode,
    workerUrl: element.workerUrl,
    id: element.id,
    storage: storageOf(element.persist ?? undefined),
    guestStorage: storageOf(element.persist === 'off' ? 'off' : 'local'),
    mounted: element.isConnected,
    problems: invalidAttributes(element),
    preload: () => connectedCode.load(),
    onPrompt: (detail) => emit(element, 'acp-prompt', detail, { cancelable: true }),
    onPermission: (detail) => emit(element, 'acp-permission', detail, { cancelable: true }),
  };
}
