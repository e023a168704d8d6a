import type { McpAppView } from './mcp-app-view.js';
import type { AppLimits } from './types.js';

export type Settings = Pick<
  McpAppView,
  'appMessages' | 'sandboxUrl' | 'workerUrl' | 'appSandbox' | 'sampling' | 'strings' | 'theme'
>;

/** Reads one setting as it is now. */
export type Setting = <Name extends keyof Settings>(name: Name) => Settings[Name];

/** A view's own settings, and for those that it lacks, its conversation element's. */
export function settingsOf(view: Settings, parent: () => HTMLElement | undefined): Setting {
  return (name) => view[name] ?? (parent() as Settings | undefined)?.[name];
}

const DEFAULT_LIMITS: AppLimits = {
  htmlBytes: 16 * 2 ** 20,
  viewStateBytes: 256 * 2 ** 10,
  requestsPerSecond: 100,
  messagesPerMinute: 10,
  startMs: 10_000,
  teardownMs: 2000,
};

export function limitOf(setting: Setting, name: keyof AppLimits): number {
  return setting('appSandbox')?.limits?.[name] ?? DEFAULT_LIMITS[name];
}
