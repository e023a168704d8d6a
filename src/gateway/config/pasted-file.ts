// A whole config file of another program, turned into ours.
import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { isRecord } from '../../transport/checks.js';
import { splitCommand } from './pasted-server.js';
import { presetNameOf } from './presets.js';
import { configError } from './schema.js';
import { rewritten } from './variables.js';

type Config = Record<string, unknown>;

/** VS Code, its settings, OpenCode, Zed, Codex, Amp and Goose. */
const SERVER_BLOCKS = [
  'mcpServers',
  'servers',
  'mcp.servers',
  'mcp',
  'context_servers',
  'mcp_servers',
  'amp.mcpServers',
  'extensions',
];
/** acp-to-agui shows these in its own page. */
const BRIDGE_LABELS = ['projectName', 'displayTitle', 'description'];

export interface PastedFile {
  readonly config: Config;
  /** VS Code's values that it would ask the user for. */
  readonly inputs: readonly Config[];
  readonly warnings: readonly string[];
}

/** Continue lists its servers, each with a `name`. */
function entriesOf(block: unknown): [string, unknown][] | undefined {
  if (isRecord(block)) return Object.entries(block);
  const named = Array.isArray(block) && block.every((one) => typeof one?.name === 'string');
  return named ? block.map(({ name, ...entry }) => [name, entry]) : undefined;
}

const isServer = ({ command, url }: Config): boolean => typeof (command ?? url) === 'string';

/** A Claude plugin's `.mcp.json` has its servers at the top level. */
function isBareServers(given: Config): boolean {
  const values = Object.values(given).map((value) => Object(value) as Config);
  const hasOwnKey = ['agents', ...SERVER_BLOCKS].some((key) => key in given);
  return !hasOwnKey && values.length > 0 && values.every(isServer);
}

export function readPastedFile(given: Config, file: string): PastedFile {
  if (isServer(given)) {
    throw configError(
      `${file} holds one entry, with no name.`,
      `For an MCP server, write: {"mcpServers":{"NAME":${rewritten(given)}}}. An agent goes under "agents".`,
    );
  }
  const config: Config = isBareServers(given) ? { mcpServers: given } : { ...given };
  const take = (key: string): unknown => [config[key], delete config[key]][0];
  const { servers, inputs: nested, ...others } = Object(config.mcp) as Config;
  if (entriesOf(servers)?.every(([, entry]) => isRecord(entry)))
    config.mcp = { ...others, ...(servers as Config) };
  const inputs = [take('inputs') ?? nested].flat().filter(isRecord);
  take('$schema');

  const entries = SERVER_BLOCKS.flatMap((key) => {
    const found = entriesOf(config[key]);
    // Gemini has settings under `mcp`, which the schema must name as an unknown key.
    if (!found || (key === 'mcp' && !found.every(([, entry]) => isRecord(entry)))) return [];
    take(key);
    return found;
  });
  const names = new Set<string>();
  for (const [name] of entries) {
    if (names.has(name))
      throw configError(`${file} has two MCP servers called "${name}".`, 'Rename one.');
    names.add(name);
  }
  if (entries.length > 0) config.mcpServers ??= Object.fromEntries(entries);

  const isBridge = ['agentCommand', 'backendPort', 'corsOrigins', 'projectName'].some(
    (key) => key in config,
  );
  if (!isBridge) return { config, inputs, warnings: [] };
  const line = take('agentCommand') ?? ('agents' in config ? undefined : ['kiro-cli', 'acp']);
  if (line !== undefined) {
    const [command, ...args] = typeof line === 'string' ? splitCommand(line) : [line].flat();
    const preset = presetNameOf(String(command));
    const name = preset ?? basename(String(command));
    config.agents = { [name]: { preset, command, args }, ...Object(config.agents) };
  }
  const folder = take('dbDirectory');
  if (folder) config.dataDir ??= resolve(homedir(), String(folder));
  if (!('port' in config)) config.port = take('backendPort') ?? 8000;
  if (!('origins' in config)) config.origins = take('corsOrigins');
  const labels = BRIDGE_LABELS.filter((key) => take(key) !== undefined);
  return { config, inputs, warnings: labels.map((key) => `${key} has no effect.`) };
}

/** Where a loaded config carries its warnings, until there is a log. It survives a spread. */
export const WARNINGS = Symbol('warnings');
