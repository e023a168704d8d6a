// The config's `sandbox` and `guests`.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { userLimits } from './per-user.js';
import { either, folder, path, text, whole, word } from './values.js';

const MIB = 2 ** 20;
const bytes = (min: number): z.ZodType<number> => whole(min, Number.MAX_SAFE_INTEGER);

const endpoint = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
    .refine((url) => !URL.parse(url)?.username, 'must hold no password; use "headers"'),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not the name of a header'),
      // A key that was read from a file ends in a line break.
      word
        .transform((value) => value.trim())
        .pipe(z.string().regex(/^[ -~]+$/, 'must be one line of ASCII')),
    )
    .default({}),
});

const sandboxOptions = z.strictObject({
  read: z
    .array(path.refine(existsSync, { error: ({ input }) => `there is no ${String(input)}` }))
    .default([]),
  home: folder.optional(),
  endpoints: z
    .record(z.string().regex(/^[a-z_]\w*$/i, 'must be the name of a variable'), endpoint)
    .default({}),
  maxMemoryBytes: bytes(64 * MIB).default(2048 * MIB),
  maxProcesses: whole(32).default(512),
});

export type SandboxSettings = z.output<typeof sandboxOptions>;

const guestOptions = z
  .strictObject({
    template: folder.optional(),
    lifetimeMs: whole(100).default(3_600_000),
    maxPerAddress: whole(1).default(10),
    trustProxy: z.preprocess((v) => (typeof v === 'boolean' ? Number(v) : v), whole(0)).default(0),
    promptsPerDay: whole(1).default(500),
    requestsPerDay: whole(1).optional(),
    maxDiskBytes: bytes(MIB).default(512 * MIB),
    agents: z.array(text).min(1).optional(),
    mcpServers: z.array(text).optional(),
    limits: z.strictObject(userLimits).optional(),
  })
  .transform((given) => ({
    ...given,
    requestsPerDay: given.requestsPerDay ?? 20 * given.promptsPerDay,
  }));

export type GuestSettings = z.output<typeof guestOptions>;

/** `true` stands for an object with every default. */
const switchable = <Output>(options: z.ZodType<Output>): z.ZodType<Output | false | undefined> =>
  either<Output | false>((value) =>
    value === false ? z.literal(false) : z.preprocess((v) => (v === true ? {} : v), options),
  ).optional();

export const isolation = { sandbox: switchable(sandboxOptions), guests: switchable(guestOptions) };

interface Context {
  sandbox?: SandboxSettings | false;
  guests?: GuestSettings | false;
  agents: readonly { name: string }[];
  mcpServers: object;
}

/** What is wrong with `guests`, given the rest of the config: a cause and a remedy. */
export function guestsFault({ sandbox, guests, ...all }: Context): [string, string] | undefined {
  if (!guests) return undefined;
  if (sandbox === undefined) {
    return [
      '"guests" needs "sandbox": without it, any visitor has a shell on this machine.',
      'Add "sandbox": true, or write "sandbox": false if the agent is confined by other means.',
    ];
  }
  const known = {
    agents: all.agents.map(({ name }) => name),
    mcpServers: Object.keys(all.mcpServers),
  };
  for (const key of ['agents', 'mcpServers'] as const) {
    const unknown = guests[key]?.find((name) => !known[key].includes(name));
    if (unknown)
      return [`guests.${key} names "${unknown}", which is not in "${key}".`, 'Correct the name.'];
  }
  return undefined;
}
