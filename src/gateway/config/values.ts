// The small schemas that the parts of the config share.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';

export const text = z.string().min(1, 'must not be empty');
/** People leave the quotes off ports and flags in `args` and `env`. */
export const word = z.preprocess(
  (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
  z.string(),
);
export const words = z.record(z.string(), word);
/** A number from `${NAME}` arrives as a string. */
export const whole = (min: number, max = 2 ** 31 - 1): z.ZodType<number> =>
  z.preprocess(
    (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.int().min(min).max(max),
  );
export const path = text.transform((value) => resolve(value));

/** A path that is too long, holds a NUL or leads through a file makes `statSync` throw. */
function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export const folder = path.refine(isFolder, {
  error: ({ input }) => `there is no folder ${String(input)}`,
});

export function reject(context: z.RefinementCtx, message: string, key?: string): never {
  context.addIssue({ code: 'custom', message, path: key ? [key] : [] });
  return z.NEVER;
}

/** Checks a value with the schema that `pick` chooses. A union could not say which field is wrong. */
export const either = <Output>(pick: (value: unknown) => z.ZodType<Output>): z.ZodType<Output> =>
  z.unknown().transform((value, context) => {
    const { data, error } = pick(value).safeParse(value);
    for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
    return data as Output;
  });

export const callback = <Callback>(): z.ZodType<Callback> =>
  z.custom<Callback>((value) => typeof value === 'function', 'must be a function');
