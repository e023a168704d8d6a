import { SILENCE_MS } from '../../sidecar-worker/call-watch.js';
import type { Strings } from '../strings.js';
import type { AppLimits, AppMessages, AppSandbox, SamplingHandler } from './types.js';

/** The properties that a view shares with its conversation element. */
export interface ViewSettings {
  readonly appMessages: AppMessages | undefined;
  readonly sandboxUrl: string | undefined;
  readonly workerUrl: string | undefined;
  readonly appSandbox: AppSandbox | undefined;
  readonly sampling: SamplingHandler | undefined;
  readonly strings: Strings | undefined;
  readonly theme: string | undefined;
}

/** Reads one setting as it is now. */
export type Setting = <Name extends keyof ViewSettings>(name: Name) => ViewSettings[Name];

/** A view's own settings, and for those that it lacks, its conversation element's. */
export function settingsOf(view: ViewSettings, parent: () => HTMLElement | undefined): Setting {
  return (name) => view[name] ?? (parent() as ViewSettings | undefined)?.[name];
}

const DEFAULT_LIMITS: AppLimits = {
  htmlBytes: 16 * 2 ** 20,
  viewStateBytes: 256 * 2 ** 10,
  storageBytes: 5 * 2 ** 20,
  requestsPerSecond: 100,
  messagesPerMinute: 10,
  startMs: 10_000,
  silenceMs: SILENCE_MS,
  teardownMs: 2000,
};

export function limitOf(setting: Setting, name: keyof AppLimits): number {
  return setting('appSandbox')?.limits?.[name] ?? DEFAULT_LIMITS[name];
}
