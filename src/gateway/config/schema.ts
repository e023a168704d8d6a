import { z } from 'zod';
import { ProblemError } from '../../transport/problem.js';
import type { McpServerConfig } from '../mcp-types.js';
import { clusterKeys, clusterLimits } from './cluster.js';
import { isolation } from './isolation-schema.js';
import { isDisabled, readServer } from './pasted-server.js';
import { perUser, userLimits } from './per-user.js';
import { oauth } from './oauth.js';
import { PRESETS } from './presets.js';
import type { Agent } from './types.js';
import { callback, either, folder, path, reject, text, whole, word, words } from './values.js';

const MIB = 1024 * 1024;
const MINUTE = 60_000;

const origin = text.transform((value, context) => {
  const url = /^[a-z][\w+.-]*:\/\/[^*]+$/i.test(value) ? URL.parse(value) : null;
  if (!url?.host) return reject(context, `"${value}" is not an origin like http://localhost:5173`);
  return `${url.protocol}//${url.host}`;
});

const hostName = text.transform((value, context) => {
  const url = /[/*]/.test(value) ? null : URL.parse(`http://${value}`);
  return url?.hostname ?? reject(context, `"${value}" is not a host name like agents.example.com`);
});

const agent = z
  .preprocess(
    (value) => (typeof value === 'string' ? { preset: value } : value),
    z.strictObject({
      preset: z.enum([...PRESETS.keys()]).optional(),
      command: text.optional(),
      args: z.array(word).optional(),
      env: words.default({}),
      cwd: folder.optional(),
      title: text.optional(),
    }),
  )
  .transform((given, context) => {
    const preset = PRESETS.get(given.preset ?? '');
    const command = given.command ?? preset?.command;
    if (!command) return reject(context, 'is missing, and there is no "preset"', 'command');
    const { env, cwd, args = preset?.args ?? [], title = preset?.title } = given;
    return { command, args, env, cwd, title };
  });

const agents = z
  .record(text, agent)
  .transform((all): Agent[] =>
    Object.entries(all).map(([name, one]) => ({ ...one, name, title: one.title ?? name })),
  );

const webUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' }).optional();

/** Not strict: `serverWarnings` names the keys that other MCP clients keep here. */
const server = z
  .object({
    command: text.optional(),
    args: z.array(word).optional(),
    env: words.optional(),
    cwd: folder.optional(),
    type: z.unknown().optional(),
    url: webUrl,
    headers: words.optional(),
    oauth: oauth.optional(),
  })
  .transform((given, context): McpServerConfig => {
    const { command, args, env, cwd, headers, url } = given;
    if (command && url) return reject(context, 'has both "command" and "url"');
    if (command) return { command, args, env, cwd };
    if (!url) {
      const forms = '{ "command": "npx", "args": […] } or { "url": "https://…" }';
      return reject(context, `needs "command" or "url", as in ${forms}`);
    }
    return {
      url,
      headers,
      ...(given.oauth !== undefined && { oauth: given.oauth }),
      ...(given.type === 'sse' && { type: 'sse' }),
    };
  });

const mcpServers = z
  .record(
    text.refine((name) => name !== 'page', 'the name "page" is kept for the tools of the page'),
    z.preprocess(
      (entry) => (isDisabled(entry) ? undefined : readServer(entry).entry),
      server.optional(),
    ),
  )
  .transform((all) => Object.entries(all).flatMap(([name, one]) => (one ? [[name, one]] : [])))
  .transform((entries) => Object.fromEntries(entries) as Record<string, McpServerConfig>);

const config = z.strictObject({
  agents: agents.default([]),
  detectAgents: z.boolean().default(false),
  mcpServers: mcpServers.default({}),
  ...perUser,
  ...isolation,
  token: text.optional(),
  encryptionKey: z.string().min(32).optional(),
  origins: z.array(origin).default([]),
  hosts: z.array(hostName).default([]),
  cwd: folder.optional(),
  roots: z.array(folder).min(1).optional(),
  allowFromClients: z.array(z.enum(['stdio', 'http', 'meta'])).default([]),
  workspace: z.boolean().default(false),
  path: z
    .string()
    .regex(/^(\/[\w.~-]+)*\/?$/, 'must be a path like /agent')
    .transform((value) => value.replace(/\/$/, ''))
    .default(''),
  static: folder.optional(),
  dataDir: path.optional(),
  ...clusterKeys,
  limits: z
    .strictObject({
      maxMessageBytes: whole(1024, 256 * MIB).default(32 * MIB),
      maxSnapshotBytes: whole(0, Number.MAX_SAFE_INTEGER).default(256 * MIB),
      maxProcesses: whole(1).default(16),
      maxConnections: whole(1).optional(),
      maxWorkspaceRequests: whole(1).default(64),
      maxRunBytes: whole(1024).default(64 * MIB),
      maxBufferedBytes: whole(1).default(MIB),
      graceMs: whole(0).optional(),
      unattendedMs: whole(0).optional(),
      idleMs: whole(1).default(60 * MINUTE),
      startMs: whole(1).default(2 * MINUTE),
      heartbeatMs: whole(1).default(15_000),
      reauthenticateMs: whole(0).default(MINUTE),
      ...userLimits,
      ...clusterLimits,
    })
    .transform(({ graceMs, unattendedMs, maxConnections, ...others }) => ({
      ...others,
      graceMs: graceMs ?? 5 * MINUTE,
      unattendedMs: unattendedMs ?? graceMs ?? 60 * MINUTE,
      maxConnections: maxConnections ?? Math.max(512, 8 * others.maxProcesses),
    }))
    .prefault({}),
  logLevel: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  port: whole(0, 65_535).default(8787),
  host: text.default('127.0.0.1'),
});

const user = z.object({
  id: text,
  agents: z.union([z.array(text).transform((names) => ({ names })), agents]).optional(),
  cwd: folder.optional(),
  roots: z.array(folder).min(1).optional(),
  mcpServers: either<string[] | Record<string, McpServerConfig>>((value) =>
    Array.isArray(value) ? z.array(text) : mcpServers,
  ).optional(),
  ...perUser,
  limits: z.strictObject(userLimits).optional(),
});

export type CheckedConfig = z.output<typeof config>;

export const checkConfig = (value: unknown, source = 'The config'): CheckedConfig =>
  check(config, value, source);

export const checkUser = (value: unknown): z.output<typeof user> =>
  check(user, value, 'The user from authenticate()');

export const checkHooks = (hooks: object): unknown =>
  check(z.record(text, callback().nullish()), hooks, 'The config');

export function configError(message: string, remedy: string): ProblemError {
  return new ProblemError({ code: 'bad-config', message, remedy });
}

function check<Output>(schema: z.ZodType<Output>, value: unknown, source: string): Output {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const faults = error.issues.flatMap((issue) => {
    if (issue.code === 'unrecognized_keys') {
      return issue.keys.map((key) => `${z.core.toDotPath([...issue.path, key])}: unknown key`);
    }
    const { message } = issue.code === 'invalid_key' ? (issue.issues[0] ?? issue) : issue;
    return `${z.core.toDotPath(issue.path) || 'top level'}: ${message.replace('Invalid input: ', '')}`;
  });
  const isForeign = error.issues.some(
    ({ code, path }) => code === 'unrecognized_keys' && path.length === 0,
  );
  const ofOthers = isForeign ? ' From another program’s settings, copy only the MCP servers.' : '';
  throw configError(
    `${source} is not valid. ${faults.join('; ')}.`,
    `Correct it; docs/gateway.md lists the keys.${ofOthers}`,
  );
}
