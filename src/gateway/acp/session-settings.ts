// A session's mode and options, as answers and updates carry them.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { Facts } from '../store/types.js';

type Settings = Pick<Facts, 'modes' | 'configOptions'>;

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
