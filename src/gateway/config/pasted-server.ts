// An MCP server's entry as other clients write it, turned into ours.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { parseEnv } from 'node:util';
import { isRecord } from '../../transport/checks.js';
import { messageOf } from '../../transport/problem.js';

type Entry = Record<string, unknown>;

/** Their key, and ours. */
const SYNONYMS = {
  cmd: 'command',
  environment: 'env',
  envs: 'env',
  httpUrl: 'url',
  serverUrl: 'url',
  uri: 'url',
  http_headers: 'headers',
  transport: 'type',
  transportType: 'type',
  working_directory: 'cwd',
};
const OF_COMMAND = ['command', 'args', 'env', 'cwd'];
const OF_URL = ['url', 'headers', 'oauth'];
const OAUTH_KEYS = 'enabled clientId clientSecret clientMetadataUrl scope scopes redirectUri'.split(
  ' ',
);
/** Keys that need no warning, although the schema drops them. */
const REDUNDANT = ['type', 'disabled', 'enabled'];
const TYPES = /^(stdio|local|remote|sse|http|streamable.?http)$/i;
const TOOL_LISTS = /^((in|ex)clude|(en|dis)abled|allowed|available)_?tools$|^tools$/i;
const APPROVALS = /^(autoApprove|alwaysAllow|trust)$/;
/** Gemini's `$NAME`, and OpenCode's `{env:NAME}` and `{file:PATH}`. */
const UNEXPANDED = /^(?:\w+ )?\$[A-Z_][A-Z0-9_]*$|(?<!\$)\{(?:env|file):[^}]+\}/;

export function isDisabled(entry: unknown): boolean {
  const { disabled, enabled } = Object(entry) as Entry;
  return disabled === true || enabled === false;
}

const fromHome = (path: unknown): unknown =>
  typeof path === 'string' ? path.replace(/^~(?=$|[\\/])/, () => homedir()) : path;

/** A command line that is one string. A path with a space in it is left whole. */
export function splitCommand(line: string): string[] {
  if (!/\s/.test(line.trim()) || existsSync(line) || /^(\/|[a-z]:\\)\S* [^-\s]*[\\/]/i.test(line)) {
    return [line];
  }
  return splitWords(line);
}

/** ACP, and editors that follow it, list `env` and `headers` as `{ name, value }`. */
function fromPairs(list: unknown): unknown {
  const named = Array.isArray(list) && list.every((one) => typeof one?.name === 'string');
  return named ? Object.fromEntries(list.map(({ name, value }) => [name, value])) : list;
}

/** VS Code writes null to unset a variable. */
function withoutNulls(values: unknown, key: string, warn: (text: string) => void): unknown {
  if (!isRecord(values)) return values;
  const entries = Object.entries(values);
  for (const [name, value] of entries) if (value === null) warn(`${key}.${name} has no effect.`);
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

/** Gemini also fills in a `$NAME` inside a text. Here that could be a shell's, or part of a password. */
function whyUnexpanded(text: unknown): string | undefined {
  if (typeof text !== 'string') return undefined;
  if (UNEXPANDED.test(text)) return 'what it refers to was not found';
  const name = text.match(/(?<=\$)[A-Z_][A-Z0-9_]+/g)?.find((one) => one in process.env);
  return name && `write \${${name}} for the variable`;
}

const splitWords = (line: string): string[] =>
  (line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) =>
    word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'),
  );

function readEnvFile(path: unknown, warn: (text: string) => void): object {
  try {
    return parseEnv(readFileSync(String(fromHome(path)), 'utf8').replace(/^\uFEFF/, ''));
  } catch (error) {
    warn(`envFile cannot be read, so the server starts without it: ${messageOf(error)}.`);
    return {};
  }
}

/** Codex names the variables from which headers come. */
function headersFromEnv(entry: Entry, warn: (text: string) => void): Entry {
  const { bearer_token_env_var: token, env_http_headers: named } = entry;
  const wanted = Object.entries({ ...(token ? { Authorization: token } : {}), ...Object(named) });
  const found = wanted.flatMap(([header, name]) => {
    const value = process.env[String(name)];
    if (!value) warn(`headers.${header} is left out: the variable ${String(name)} is not set.`);
    return value ? [[header, name === token ? `Bearer ${value}` : value]] : [];
  });
  return Object.fromEntries(found);
}

function whyUnused(key: string, server: string): string {
  const rule = (decision: string): string =>
    `{ "decision": "${decision}", "server": ${JSON.stringify(server)}, "name": […] }`;
  if (TOOL_LISTS.test(key))
    return `, so every tool is offered. To refuse some, add ${rule('deny')} to "policy"`;
  return APPROVALS.test(key)
    ? `. To allow tools without asking, add ${rule('allow')} to "policy"`
    : '';
}

/** What it cannot read stays as it is, for the schema to refuse. Each warning starts with a key. */
export function readServer(given: unknown, server = ''): { entry: unknown; warnings: string[] } {
  if (!isRecord(given) || isDisabled(given)) return { entry: given, warnings: [] };
  const warnings: string[] = [];
  const warn = (text: string): void => void warnings.push(text);
  const entry: Entry = { ...given };
  const take = (key: string): unknown => [entry[key], delete entry[key]][0];

  if (isRecord(entry.transport)) Object.assign(entry, take('transport'));
  if (isRecord(entry.requestInit)) Object.assign(entry, take('requestInit'));
  if (isRecord(entry.command)) {
    const { path, ...others } = entry.command;
    Object.assign(entry, others, { command: path });
  }
  // Settings forms save an unused field as null or as an empty string.
  for (const [key, value] of Object.entries(entry)) if ((value ?? '') === '') delete entry[key];
  for (const [theirs, ours] of Object.entries(SYNONYMS)) {
    if (theirs in entry && !(ours in entry)) entry[ours] = take(theirs);
  }
  for (const key of ['env', 'headers']) {
    if (key in entry) entry[key] = withoutNulls(fromPairs(entry[key]), key, warn);
  }
  if (typeof entry.args === 'string') entry.args = splitWords(entry.args);
  if (typeof entry.type === 'string') entry.type = entry.type.toLowerCase();

  const { command, args = [], env = {}, headers = {}, auth } = entry;
  const line =
    typeof command === 'string' && !(args as unknown[]).length ? splitCommand(command) : command;
  if (Array.isArray(line) && Array.isArray(args)) {
    entry.command = line[0];
    if (line.length > 1) entry.args = [...line.slice(1), ...args];
  }
  for (const key of ['command', 'cwd']) if (key in entry) entry[key] = fromHome(entry[key]);
  if (command && entry.envFile && isRecord(env)) {
    entry.env = { ...readEnvFile(take('envFile'), warn), ...env };
  }
  if ((entry.bearer_token_env_var || entry.env_http_headers) && isRecord(headers)) {
    entry.headers = { ...headersFromEnv(entry, warn), ...headers };
    ['bearer_token_env_var', 'env_http_headers'].forEach(take);
  }
  if (isRecord(auth) && auth.CLIENT_ID && !entry.oauth) {
    const { CLIENT_ID: clientId, CLIENT_SECRET: clientSecret, scopes } = take('auth') as Entry;
    entry.oauth = { clientId, clientSecret, scope: scopes && [scopes].flat().join(' ') };
  }

  const { type = 'stdio' } = entry;
  if (typeof type !== 'string' || !TYPES.test(type)) {
    warn(`type has no effect: the server is reached ${command ? 'over stdio' : 'over HTTP'}.`);
  }
  for (const key of Object.keys(isRecord(entry.oauth) ? entry.oauth : {})) {
    if (!OAUTH_KEYS.includes(key)) warn(`oauth.${key} has no effect.`);
  }
  const used = [...REDUNDANT, ...(command ? OF_COMMAND : OF_URL)];
  for (const [key, value] of Object.entries(entry)) {
    const all = key === 'tools' && JSON.stringify(value) === '["*"]';
    if (!used.includes(key) && !all) warn(`${key} has no effect${whyUnused(key, server)}.`);
    if (!used.includes(key) || typeof value !== 'object') continue;
    for (const [name, text] of Object.entries(Object(value))) {
      const reason = whyUnexpanded(text);
      if (reason) warn(`${key}.${name} is passed on as it is written: ${reason}.`);
    }
  }
  return { entry, warnings };
}

/** What is said of a block of servers when the gateway starts. */
export const serverWarnings = (servers: unknown): string[] =>
  Object.entries(Object(servers)).flatMap(([name, entry]) =>
    readServer(entry, name).warnings.map((warning) => `mcpServers.${name}.${warning}`),
  );
