import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf, ProblemError } from '../../transport/problem.js';
import { loadConfig } from '../config/load.js';
import { PRESETS, presetOf } from '../config/presets.js';
import { TOKEN_VARIABLE } from '../config/settings.js';
import type { GatewayConfig } from '../config/types.js';

export const USAGE = `Usage:
  acp-elements serve  [options] [-- AGENT COMMAND…]   run a gateway
  acp-elements doctor [options] [-- AGENT COMMAND…]   start each agent and MCP server, and report
  acp-elements import [--config] [--data-dir] [--database]   copy a dataDir into PostgreSQL
  acp-elements demo   [--port] [--host] [--token] [--origin]

Options:
  --config FILE   agents, MCP servers and limits, as JSON with comments
  --agent NAME    a preset: ${[...PRESETS.keys()].join(', ')} (repeatable)
  --port PORT     default 8787; 0 takes a free one
  --host HOST     default 127.0.0.1
  --token TOKEN   default $${TOKEN_VARIABLE}, else a random one
  --origin URL    a page's origin that may connect (repeatable)
  --cwd DIR       the folder in which sessions work; default the current one
  --static DIR    also serve this folder
  --data-dir DIR  where conversations are kept, unless there is a database
  --database URL  keep them in PostgreSQL, and act as one with the other gateways on it
  --advertise URL where those reach this gateway
  --help, --version

With no agent named, the presets that are on PATH are offered.`;

const OPTIONS = {
  config: { type: 'string' },
  agent: { type: 'string', multiple: true },
  port: { type: 'string' },
  host: { type: 'string' },
  token: { type: 'string' },
  origin: { type: 'string', multiple: true },
  cwd: { type: 'string' },
  static: { type: 'string' },
  'data-dir': { type: 'string' },
  database: { type: 'string' },
  advertise: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;

const DEMO_OPTIONS = ['port', 'host', 'token', 'origin'];

export interface Invocation {
  command: 'serve' | 'doctor' | 'import' | 'demo' | 'help' | 'version';
  config: GatewayConfig;
}

export const badUsage = (message: string): ProblemError =>
  new ProblemError({ code: 'bad-usage', message, remedy: 'See "acp-elements --help".' });

/** Reads the command line and the config file that it names. Flags win over the file. */
export async function readInvocation(argv: string[]): Promise<Invocation> {
  const split = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const [program, ...args] = argv.slice(split + 1);
  const { values, positionals } = parse(argv.slice(0, split));
  const [command = 'help', extra] = positionals;
  if (values.version) return { command: 'version', config: {} };
  if (values.help || command === 'help') return { command: 'help', config: {} };
  if (command !== 'serve' && command !== 'doctor' && command !== 'import' && command !== 'demo') {
    throw badUsage(`There is no command "${command}".`);
  }
  if (extra) throw badUsage(`Unexpected "${extra}". An agent's command goes after "--".`);
  const foreign = Object.keys(values).find((name) => !DEMO_OPTIONS.includes(name));
  if (command === 'demo' && (foreign || program)) {
    throw badUsage(`The demo takes no ${foreign ? `--${foreign}` : 'agent command'}.`);
  }
  if (values.port !== undefined && !(/^\d+$/.test(values.port) && Number(values.port) < 2 ** 16)) {
    throw badUsage(`--port must be a number from 0 to 65535, not "${values.port}".`);
  }

  const file = values.config === undefined ? {} : await loadConfig(values.config);
  const named: GatewayConfig['agents'] = {};
  if (program)
    named[basename(program)] = { command: program, args, title: presetOf(program)?.title };
  for (const name of values.agent ?? []) named[name] = file.agents?.[name] ?? name;
  const agents = { ...named, ...file.agents, ...named };
  const flags: GatewayConfig = {
    port: values.port === undefined ? undefined : Number(values.port),
    host: values.host,
    token: values.token ?? file.token ?? (process.env[TOKEN_VARIABLE] || undefined),
    origins: values.origin && [...(file.origins ?? []), ...values.origin],
    cwd: values.cwd,
    static: values.static,
    dataDir: values['data-dir'],
    database: values.database,
    advertise: values.advertise,
  };
  const given = Object.fromEntries(
    Object.entries(flags).filter(([, value]) => value !== undefined),
  );
  if (command === 'demo') return { command, config: given };
  const detectAgents = Object.keys(agents).length === 0;
  return { command, config: { detectAgents, ...file, ...given, agents } };
}

function parse(
  args: string[],
): ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>> {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw badUsage(messageOf(error).replace(/\.?( To specify a positional.*)?$/s, '.'));
  }
}
