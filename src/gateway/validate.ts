import { z } from 'zod';

/** How many array items are searched for the field at fault. Zod keeps an issue for every bad one. */
const SEARCHED_ITEMS = 10_000;

/** Throws what `refusal` makes of the first field that does not fit. The root's name is empty. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  refusal: (field: string, fault: string) => Error,
): z.output<Schema> {
  if (z.validate(schema, value)) return schema.parse(value);
  const [issue] = schema.safeParse(clipped(value)).error?.issues ?? [];
  const field = z.core.toDotPath(issue?.path ?? []);
  throw refusal(field, issue?.message ?? 'an item of a long list in it is not valid');
}

function clipped(value: unknown): unknown {
  let left = SEARCHED_ITEMS;
  const text = JSON.stringify(value, (_, item: unknown) => {
    if (!Array.isArray(item)) return item;
    const kept = item.slice(0, Math.max(1, left));
    left -= kept.length;
    return kept;
  });
  return text && JSON.parse(text);
}
