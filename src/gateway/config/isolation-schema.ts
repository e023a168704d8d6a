// The config's `sandbox` and `guests`.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { either, folder, path, whole, word } from './values.js';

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

/** `true` stands for an object with every default. */
const switchable = <Output>(options: z.ZodType<Output>): z.ZodType<Output | false | undefined> =>
  either<Output | false>((value) =>
    value === false ? z.literal(false) : z.preprocess((v) => (v === true ? {} : v), options),
  ).optional();

export const isolation = { sandbox: switchable(sandboxOptions) };
