// Turns an elicitation's schema into fields, and what was entered into its answer.
import type { ElicitationSchema } from '@agentclientprotocol/sdk';

export type Value = string | number | boolean | string[];

interface Titled {
  const: string;
  title?: string;
}

interface Listed {
  enum?: string[] | null;
  enumNames?: string[];
  oneOf?: Titled[] | null;
  anyOf?: Titled[] | null;
}

/** A property of an ACP or MCP form, of whichever type. */
export interface Property extends Listed {
  type?: string;
  title?: string | null;
  description?: string | null;
  default?: Value | null;
  format?: string | null;
  pattern?: string | null;
  minLength?: number | null;
  maxLength?: number | null;
  minimum?: number | null;
  maximum?: number | null;
  minItems?: number | null;
  maxItems?: number | null;
  items?: Listed;
}

export interface Field extends Property {
  name: string;
  label: string;
  required: boolean;
  /** An `<input>` would strip the line ends from its default. */
  multiline: boolean;
  choices?: { value: string; label: string }[];
}

function choicesOf({ enum: values, enumNames, oneOf, anyOf }: Listed): Field['choices'] {
  return (
    (oneOf ?? anyOf)?.map((choice) => ({
      value: choice.const,
      label: choice.title ?? choice.const,
    })) ?? values?.map((value, index) => ({ value, label: enumNames?.[index] ?? value }))
  );
}

export function fieldsOf({ properties, required }: ElicitationSchema): Field[] {
  return Object.entries((properties ?? {}) as Record<string, Property>).map(([name, property]) => ({
    ...property,
    name,
    label: property.title ?? name,
    required: required?.includes(name) ?? false,
    multiline: typeof property.default === 'string' && /[\r\n]/.test(property.default),
    choices: choicesOf(property.items ?? property),
  }));
}

/** A field's value from what its controls hold. It is undefined if an optional field was left empty. */
export function valueOf({ type, format, required }: Field, entered: string[]): Value | undefined {
  const [text = ''] = entered;
  if (type === 'boolean') return entered.length > 0;
  if (type === 'array') return entered.length > 0 || required ? entered : undefined;
  if (text === '') return undefined;
  if (type === 'number' || type === 'integer') return Number(text);
  return format === 'date-time' ? new Date(text).toISOString() : text;
}

/** The field with what the user had entered as its default, for a form that is drawn again. */
export function withEntered(field: Field, entered: string[] | undefined): Field {
  if (!entered) return field;
  if (field.type === 'boolean') return { ...field, default: entered.length > 0 };
  return { ...field, default: field.type === 'array' ? entered : (entered[0] ?? '') };
}

/** Unlike HTML's `pattern`, JSON Schema's is not anchored. One that does not compile accepts anything. */
export function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(pattern, 'u').test(text);
  } catch {
    return true;
  }
}

/** An instant as a `datetime-local` field shows it. */
export function localTime(instant: string): string {
  const date = new Date(instant);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toJSON()?.slice(0, 16) ?? '';
}
