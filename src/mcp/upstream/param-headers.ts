// A tool's schema can mark arguments with `x-mcp-header`, to have them repeated in HTTP headers.
// The SDK does that only in `callTool`, which also validates and reshapes the result.
import { asJson, isJson, type Json } from '../protocol.js';

export const HEADER_KEY = 'x-mcp-header';
const TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;
const TYPES: unknown[] = ['string', 'integer', 'boolean'];

export function paramHeaders(schema: unknown, input: unknown): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [key, property] of Object.entries(asJson(asJson(schema).properties))) {
    const name = asJson(property)[HEADER_KEY];
    const value = asJson(input)[key];
    if (value == null) continue;
    if (typeof value === 'object') Object.assign(headers, paramHeaders(property, value));
    else if (typeof name === 'string') headers[`Mcp-Param-${name}`] = headerValue(String(value));
  }
  return headers;
}

/** The schema with only its marks and the properties that lead to them, or undefined if it has none. */
export function headerMarks(schema: unknown): Json | undefined {
  const { properties, [HEADER_KEY]: name } = asJson(schema);
  const marked = Object.entries(asJson(properties))
    .map(([key, property]) => [key, headerMarks(property)])
    .filter(([, marks]) => marks);
  if (marked.length === 0 && typeof name !== 'string') return undefined;
  return { [HEADER_KEY]: name, properties: Object.fromEntries(marked) };
}

function headerValue(text: string): string {
  if (/^[!-~]([\t -~]*[!-~])?$/.test(text) && !text.startsWith('=?base64?')) return text;
  const bytes = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte));
  return `=?base64?${btoa(bytes.join(''))}?=`;
}

/** Each mark must be a unique header name, on a primitive that `properties` alone lead to. */
export function hasValidHeaders(schema: Json): boolean {
  const names = new Set<string>();
  const valid = (node: unknown, reachable: boolean): boolean => {
    if (typeof node !== 'object' || node === null) return true;
    return Object.entries(node).every(([key, child]) => {
      if (key === 'properties' && isJson(child)) {
        return Object.values(child).every((property) => valid(property, reachable));
      }
      if (key !== HEADER_KEY) return valid(child, false);
      const name = typeof child === 'string' ? child.toLowerCase() : '';
      const unique = !names.has(name) && !!names.add(name);
      return reachable && unique && TOKEN.test(name) && TYPES.includes(asJson(node).type);
    });
  };
  return valid(schema, true);
}
