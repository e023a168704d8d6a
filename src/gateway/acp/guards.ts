// What a client may say to an agent. It never chooses a command, an environment or a URL.
import { stat } from 'node:fs/promises';
import { z } from 'zod';
import { asItems, asJson } from '../../mcp/protocol.js';
import { META, ownMeta } from '../../transport/extensions.js';
import type { ServerMeta } from '../../transport/saved.js';
import type { Params } from '../../transport/json-rpc.js';
import { MAX_INSTRUCTIONS } from '../config/per-user.js';
import type { GatewaySettings } from '../config/settings.js';
import { confine } from '../confine.js';
import type { User } from '../core.js';
import { badRequest, noFolder, serverNotAllowed } from '../problems.js';
import { validate } from '../validate.js';

/** Each folder costs a call to the file system, and each server a route. */
const MAX_ENTRIES = 1000;

/** The tunnel keeps these for as long as the agent runs. */
const tunnelName = z.string().max(4096);

const server = z.union([
  // Only these fields are kept: an agent may take an entry that also has `command` for stdio.
  z.object({ type: z.literal('acp'), name: tunnelName, serverId: tunnelName }),
  z.object({
    type: z.enum(['http', 'sse']),
    name: z.string(),
    url: z.string(),
    headers: z.array(z.unknown()).default([]),
  }),
  z.looseObject({ type: z.literal('stdio').optional(), name: z.string(), command: z.string() }),
]);

const systemPrompt = z.object({
  mode: z.string(),
  content: z
    .array(z.object({ type: z.literal('text'), text: z.string() }))
    .refine(
      (blocks) => blocks.reduce((sum, { text }) => sum + text.length + 1, -1) <= MAX_INSTRUCTIONS,
      `is over the limit of ${MAX_INSTRUCTIONS} characters`,
    ),
});

const apiKey = z.union([z.string(), z.object({ apiKey: z.string().optional() })]).nullish();

const setup = z.object({
  cwd: z.string().default('.'),
  additionalDirectories: z.array(z.string()).max(MAX_ENTRIES).optional(),
  mcpServers: z.array(server).max(MAX_ENTRIES).default([]),
  systemPrompt: systemPrompt.nullish(),
  configOptions: z.unknown().optional(),
});

export const ofSession = z.object({ sessionId: z.string() });

/** The params with which a session is opened. */
export type Setup = z.output<typeof setup>;

export function checked<Output>(schema: z.ZodType<Output>, params: unknown): Output {
  return validate(schema, params, (field, fault) => badRequest(`${field}: ${fault}`));
}

/** Refuses servers that the config does not allow. The folders are checked by {@link confineSetup}. */
export function readSetup(params: Params, settings: GatewaySettings): Setup {
  const given = checked(setup, params);
  for (const { type = 'stdio', name } of given.mcpServers) {
    const kind = type === 'sse' ? 'http' : type;
    if (kind !== 'acp' && !settings.allowFromClients.includes(kind)) {
      throw serverNotAllowed(name, kind);
    }
  }
  return { ...given, ...vendorMeta(params, settings) };
}

/** The names of the servers that a client says it runs itself. */
export function ownServersOf({ mcpServers }: Params): string[] {
  const own = asItems(mcpServers).filter((entry) => ownMeta<ServerMeta>(entry)?.own === true);
  return own.map(({ serverId }) => String(serverId));
}

export async function confineSetup(given: Setup, user: User): Promise<Setup> {
  const folder = async (path: string): Promise<string> => {
    const real = await confine(user, path);
    if (!(await stat(real).catch(() => undefined))?.isDirectory()) throw noFolder(path);
    return real;
  };
  const more = given.additionalDirectories;
  const cwd = await folder(given.cwd);
  return { ...given, cwd, additionalDirectories: more && (await Promise.all(more.map(folder))) };
}

/** Agents read commands, environments and URLs from `_meta`, so it passes only if the config says so. */
export function vendorMeta(params: Params, settings: GatewaySettings): { _meta?: Params } {
  if (!settings.allowFromClients.includes('meta')) return {};
  const entries = Object.entries(asJson(params._meta)).filter(([key]) => key !== META);
  return entries.length > 0 ? { _meta: Object.fromEntries(entries) } : {};
}

export function withSafeMeta(params: Params, settings: GatewaySettings): Params {
  return { ...params, _meta: undefined, ...vendorMeta(params, settings) };
}

/** Gemini takes a key as text and Codex as an object. Nothing else of a sign-in's `_meta` passes. */
export function withApiKey(safe: Params, given: Params): Params {
  const key = checked(apiKey, Object(given._meta)['api-key']);
  return key ? { ...safe, _meta: { ...(safe._meta as object), 'api-key': key } } : safe;
}
