// A session's mode and options, as answers and updates carry them.
import type { SessionConfigOption, SessionUpdate } from '@agentclientprotocol/sdk';
import { isRecord } from '../../transport/checks.js';
import type { Params } from '../../transport/json-rpc.js';
import { messageOf, ProblemError } from '../../transport/problem.js';
import type { Metadata } from '../store/types.js';

type ModesAndOptions = Pick<Metadata, 'modes' | 'configOptions'>;

export function settingsOf({ modes, configOptions }: ModesAndOptions): ModesAndOptions {
  return { ...(isRecord(modes) && { modes }), ...(configOptions ? { configOptions } : {}) };
}

/** The updates that take a client from one set of settings to another. */
export function settingUpdates(before: ModesAndOptions, after: ModesAndOptions): SessionUpdate[] {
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

const listOf = ({ configOptions }: ModesAndOptions): SessionConfigOption[] =>
  Array.isArray(configOptions) ? configOptions.filter(Boolean) : [];

/** An agent may list its modes as an option too, and need not update the form that was not used. */
const isMode = ({ category, id }: SessionConfigOption): boolean => (category ?? id) === 'mode';

/** What an answered `session/set_*` request has changed. */
export function settingsAfter(
  before: ModesAndOptions,
  method: string,
  params: Params,
  answer: Params,
): ModesAndOptions {
  const changes = method === 'session/set_config_option' ? settingsOf(answer) : {};
  const chosen = listOf(changes).find((option) => option.id === params.configId && isMode(option));
  const modeId = method === 'session/set_mode' ? params.modeId : chosen?.currentValue;
  if (typeof modeId !== 'string') return changes;
  if (before.modes) changes.modes = { ...before.modes, currentModeId: modeId };
  if (!chosen && before.configOptions) {
    changes.configOptions = listOf(before).map((option) =>
      isMode(option) && option.type === 'select' ? { ...option, currentValue: modeId } : option,
    );
  }
  return changes;
}

export function isSetting({ sessionUpdate }: SessionUpdate): boolean {
  return sessionUpdate === 'current_mode_update' || sessionUpdate === 'config_option_update';
}

/** Asks an agent that has opened a session with `given` to go back to `wanted`. */
export async function restoreSettings(
  wanted: ModesAndOptions,
  given: ModesAndOptions,
  request: (method: string, params: Params) => Promise<Params>,
): Promise<{ settings: ModesAndOptions; failure?: ProblemError }> {
  const settings = settingsOf(given);
  const reasons: string[] = [];
  const set = (method: string, params: Params): Promise<Params | undefined> =>
    request(method, params).then(Object, (error: unknown) => void reasons.push(messageOf(error)));

  const modeId = wanted.modes?.currentModeId;
  const restoresMode = modeId !== undefined && modeId !== settings.modes?.currentModeId;
  for (const option of listOf(wanted)) {
    const { id, type, currentValue } = option;
    const value = isMode(option) && restoresMode ? modeId : currentValue;
    const now = listOf(settings).find((other) => other.id === id);
    // One that is gone depended on another, as an effort level does on a model.
    if (now ? now.currentValue === value : settings.configOptions) continue;
    const choice = type === 'boolean' ? { type, value } : { value };
    const answer = await set('session/set_config_option', { configId: id, ...choice });
    if (answer) Object.assign(settings, settingsOf(answer));
  }
  if (restoresMode && (await set('session/set_mode', { modeId }))) {
    settings.modes = { ...(settings.modes ?? wanted.modes!), currentModeId: modeId };
  }
  if (reasons.length === 0) return { settings };
  const failure = new ProblemError({
    code: 'settings-lost',
    message: 'The agent restarted, and did not take back its mode or options.',
    remedy: 'Check them, then send the prompt again.',
    detail: reasons.join('\n'),
  });
  return { settings, failure };
}

/** Whether an update tells how the session is now, and so is news even in an agent's replay. */
export function isState({ sessionUpdate }: SessionUpdate): boolean {
  return /^(available_commands|current_mode|config_option|session_info|usage)_update$/.test(
    sessionUpdate,
  );
}
