const MAX_DEPTH = 8;
const MAX_LENGTH = 2000;
/** Where errors keep their cause, most specific first. */
const FIELDS = [
  'cause',
  'error',
  'errors',
  'data',
  'details',
  'detail',
  'body',
  'message',
  'reason',
];
const VAGUE = /^(internal( server)? error|unknown error|error|invalid params)\W*$/i;

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function messagesIn(value: unknown, depth: number): string[] {
  if (depth > MAX_DEPTH) return [];
  if (Array.isArray(value)) return messagesIn(value[0], depth + 1);
  if (typeof value === 'object' && value !== null) {
    const fields = value as Record<string, unknown>;
    return FIELDS.toReversed().flatMap((key) => messagesIn(fields[key], depth + 1));
  }
  if (typeof value !== 'string') return [];
  // Agents pass on a provider's response inside their own text: `API Error: 529 {"error":…}`.
  const start = value.search(/\[\s*\{|\{/);
  const end = Math.max(value.lastIndexOf('}'), value.lastIndexOf(']')) + 1;
  const inner = start < 0 ? [] : messagesIn(parse(value.slice(start, end)), depth + 1);
  return inner.length > 0 ? [value.slice(0, start), ...inner] : [value];
}

/** An error's message followed by those of its causes, without wrappers such as "Internal error". */
export function describeError(error: unknown): string {
  const all = messagesIn(error, 0)
    .map((text) => text.slice(0, MAX_LENGTH).trim().replace(/:$/, ''))
    .filter(Boolean);
  const specific = all.filter(
    (text, index) => !VAGUE.test(text) && !all.slice(0, index).some((one) => one.includes(text)),
  );
  const shown = specific.length > 0 ? specific.slice(-4) : all.slice(0, 1);
  return shown.reduce((whole, next) => (whole ? `${whole.replace(/\.$/, '')}: ${next}` : next), '');
}
