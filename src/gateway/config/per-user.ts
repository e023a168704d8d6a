// The keys that both the config and `authenticate` may set.
import { z } from 'zod';
import type { Policy } from '../../session/types.js';
import { callback, either, text, whole } from './values.js';

export const MAX_INSTRUCTIONS = 100_000;

const oneOrMore = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[] | undefined> =>
  z.preprocess((value) => [value].flat(), z.array(item).min(1)).optional();

const decision = z.enum(['allow', 'deny', 'ask']);
const KINDS = 'read edit delete move search execute think fetch switch_mode other'.split(' ');
const rules = z.array(
  z.strictObject({
    decision,
    kind: oneOrMore(z.enum(KINDS)),
    name: oneOrMore(text),
    path: oneOrMore(text),
    server: oneOrMore(text),
    source: oneOrMore(z.enum(['agent', 'page-tool', 'app', 'fs', 'terminal'])),
  }),
);
const table = z.strictObject({ rules: rules.optional(), default: decision.optional() });

const policy = either<unknown>((value) => {
  if (typeof value === 'function') return callback();
  if (typeof value === 'string') return decision;
  return Array.isArray(value) ? rules : table;
}) as z.ZodType<Policy>;

export const perUser = {
  policy: policy.optional(),
  instructions: z.string().max(MAX_INSTRUCTIONS).optional(),
  mode: text.optional(),
};

/** No defaults here: they depend on the kind of user. */
export const userLimits = {
  maxProcessesPerUser: whole(0).optional(),
  promptsPerHour: whole(0, 100_000).optional(),
  maxBytesPerUser: whole(0, Number.MAX_SAFE_INTEGER).optional(),
  maxTurnMs: whole(0).optional(),
};
