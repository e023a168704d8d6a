// Lenient Zod schemas for what agents send and recordings hold: unknown fields stay, and a faulty
// optional field or list item is left out. `zod/mini` compiles no code, which a CSP would report.
import * as z from 'zod/mini';

export type Schema = z.ZodMiniType;
type Fields = Record<string, Schema>;

export const text = z.string();

// Not `z.nullish`, which webpack 5.114's minifier inlines into a syntax error.
const orNothing = (schema: Schema): Schema => z.catch(z.optional(z.nullable(schema)), undefined);

export const list = (item: Schema): Schema =>
  z.pipe(
    z.array(orNothing(item)),
    z.transform((items) => items.filter((each) => each != null)),
  );

export function object(required: Fields, optional: Fields = {}): z.ZodMiniObject {
  const lenient = Object.entries(optional).map(([key, schema]) => [key, orNothing(schema)]);
  return z.looseObject({ ...required, ...Object.fromEntries(lenient) });
}

/** A union of objects, chosen by the field `tag`. */
export function tagged(tag: string, cases: Record<string, z.ZodMiniObject>): Schema {
  const options = Object.entries(cases).map(([name, schema]) =>
    z.extend(schema, { [tag]: z.literal(name) }),
  );
  return z.discriminatedUnion(tag, options as z.ZodMiniObject[] as [z.ZodMiniObject]);
}
