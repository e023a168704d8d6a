// What updates and answers say about a conversation's title and settings.
import type { ContentBlock, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Facts } from '../journal/journal.js';

const TITLE_LENGTH = 80;

type Settings = Pick<Facts, 'modes' | 'configOptions'>;

export function factsOfUpdate(update: SessionUpdate, { modes }: Facts): Partial<Facts> {
  switch (update.sessionUpdate) {
    case 'session_info_update':
      return typeof update.title === 'string' ? { title: update.title } : {};
    case 'current_mode_update':
      return modes ? { modes: { ...modes, currentModeId: update.currentModeId } } : {};
    case 'config_option_update':
      return { configOptions: update.configOptions };
    default:
      return {};
  }
}

export function factsOfPrompt(prompt: readonly ContentBlock[], { title }: Facts): Partial<Facts> {
  const text = prompt.find((block) => block.type === 'text')?.text ?? '';
  const words = String(text)
    .trim()
    .slice(0, 4 * TITLE_LENGTH)
    .replace(/\s+/g, ' ');
  return {
    prompted: true,
    title: title ?? ([...words].slice(0, TITLE_LENGTH).join('') || undefined),
  };
}

export function settingsOf({ modes, configOptions }: Settings): Settings {
  return { ...(modes ? { modes } : {}), ...(configOptions ? { configOptions } : {}) };
}

/** The updates that take a client from one set of settings to another. */
export function settingUpdates(before: Settings, after: Settings): SessionUpdate[] {
  const updates: SessionUpdate[] = [];
  const { modes, configOptions } = after;
  if (modes && modes.currentModeId !== before.modes?.currentModeId) {
    updates.push({ sessionUpdate: 'current_mode_update', currentModeId: modes.currentModeId });
  }
  if (configOptions && JSON.stringify(configOptions) !== JSON.stringify(before.configOptions)) {
    updates.push({ sessionUpdate: 'config_option_update', configOptions });
  }
  return updates;
}

/** Whether an update tells how the session is now, and so is news even in an agent's replay. */
export function isState({ sessionUpdate }: SessionUpdate): boolean {
  return /^(available_commands|current_mode|config_option|session_info|usage)_update$/.test(
    sessionUpdate,
  );
}
