import { randomBytes } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { destination, pino } from 'pino';
import type { Logger } from 'pino';
import type { User } from '../core.js';
import { Sandbox } from '../isolation/sandbox.js';
import { databaseSecrets } from './cluster.js';
import { guestsFault } from './isolation-schema.js';
import { WARNINGS } from './pasted-file.js';
import { serverWarnings } from './pasted-server.js';
import { installedPresets } from './presets.js';
import { checkConfig, checkHooks, checkUser, configError } from './schema.js';
import type { CheckedConfig } from './schema.js';
import type { GatewayOptions, GatewayUser, UserLimits } from './types.js';

export const TOKEN_VARIABLE = 'ACP_ELEMENTS_TOKEN';
const KEY_VARIABLE = 'ACP_ELEMENTS_ENCRYPTION_KEY';

/** The options, checked and with every default filled in. */
export interface GatewaySettings
  extends CheckedConfig, Pick<GatewayOptions, 'authenticate' | 'onPrompt' | 'onTurnEnd'> {
  cwd: string;
  roots: string[];
  dataDir: string;
  /** For `/metrics`. With `authenticate` it lets no one in. */
  operatorToken: string | undefined;
  /** Several people share it, through `authenticate` or `guests`. */
  hasUsers: boolean;
  /** For child processes. */
  env: Record<string, string>;
  log: Logger;
  /** Present, and known to work, if the config has `sandbox`. */
  isolation?: Sandbox;
}

export function toSettings(options: GatewayOptions): GatewaySettings {
  const { authenticate, onPrompt, onTurnEnd, log, ...given } = options;
  checkHooks({ authenticate, onPrompt, onTurnEnd });
  const config = checkConfig({
    ...given,
    encryptionKey: given.encryptionKey ?? (process.env[KEY_VARIABLE] || undefined),
  });
  const token = authenticate ? undefined : (config.token ?? randomBytes(16).toString('hex'));
  const cwd = config.cwd ?? config.roots?.[0] ?? process.cwd();
  const detected = (config.detectAgents ? installedPresets() : [])
    .filter((name) => !config.agents.some((agent) => agent.name === name))
    .map((name) => [name, name]);
  const settings: GatewaySettings = {
    ...config,
    agents: [...config.agents, ...checkConfig({ agents: Object.fromEntries(detected) }).agents],
    authenticate,
    onPrompt,
    onTurnEnd,
    token,
    operatorToken: token ?? config.token,
    hasUsers: Boolean(authenticate ?? config.guests),
    cwd,
    roots: config.roots ?? [cwd],
    dataDir: config.dataDir ?? join(userDataFolder(), 'acp-elements'),
    env: environmentWithout([
      token ?? config.token,
      ...databaseSecrets(config.database),
      config.encryptionKey,
    ]),
    log: log ?? pino({ level: config.logLevel, base: undefined }, destination(2)),
  };
  const { [WARNINGS]: ofFile = [] } = options as { [WARNINGS]?: string[] };
  for (const warning of [...ofFile, ...serverWarnings(given.mcpServers)])
    settings.log.warn(warning);
  const fault = guestsFault(settings);
  if (fault) throw configError(...fault);
  if (config.sandbox) settings.isolation = new Sandbox(config.sandbox, settings);
  for (const warning of settings.isolation?.warnings ?? []) settings.log.warn(warning);
  return settings;
}

/** Each limit is the user's own, else the config's, else that of `defaults`, else off. */
export function toUser(
  given: GatewayUser,
  settings: GatewaySettings,
  defaults: Partial<UserLimits> = {},
): User {
  const own = checkUser(given);
  const { id, agents = settings.agents, mcpServers = settings.mcpServers, cwd, roots } = own;
  const limit = (name: keyof UserLimits): number =>
    own.limits?.[name] ?? settings.limits[name] ?? defaults[name] ?? 0;
  return {
    id,
    identity: given,
    agents: Array.isArray(agents)
      ? agents
      : agents.names.flatMap((name) => settings.agents.filter((agent) => agent.name === name)),
    cwd: cwd ?? roots?.[0] ?? settings.cwd,
    roots: roots ?? (cwd ? [cwd] : settings.roots),
    mcpServers: Array.isArray(mcpServers)
      ? Object.fromEntries(
          Object.entries(settings.mcpServers).filter(([name]) => mcpServers.includes(name)),
        )
      : mcpServers,
    policy: own.policy ?? settings.policy,
    instructions: own.instructions ?? settings.instructions,
    mode: own.mode ?? settings.mode,
    limits: {
      maxProcessesPerUser: limit('maxProcessesPerUser'),
      promptsPerHour: limit('promptsPerHour'),
      maxBytesPerUser: limit('maxBytesPerUser'),
      maxTurnMs: limit('maxTurnMs'),
    },
  };
}

function userDataFolder(): string {
  const { XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  if (XDG_DATA_HOME) return XDG_DATA_HOME;
  if (process.platform === 'win32') return LOCALAPPDATA ?? join(homedir(), 'AppData', 'Local');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support');
  return join(homedir(), '.local', 'share');
}

/** A secret can be a word of any variable: npm, for one, exports the command line of a script. */
function environmentWithout(secrets: (string | undefined)[]): Record<string, string> {
  const holdsSecret = (value: string): boolean =>
    [value, ...value.split(/[\s="']/)].some((word) => secrets.includes(word));
  const kept = Object.entries(process.env).filter(
    ([name, value = '']) => name !== TOKEN_VARIABLE && name !== KEY_VARIABLE && !holdsSecret(value),
  );
  return Object.fromEntries(kept) as Record<string, string>;
}
