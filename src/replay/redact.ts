import { isRecord } from '../transport/checks.js';

const REDACTED = '[redacted]';
/** In an App's HTML the secret may also be a name in its script, where brackets would break it. */
const REDACTED_IN_CODE = 'redacted';
/** Replacing anything shorter would mangle ordinary words. */
const SHORTEST_SECRET = 6;
/** A shorter secret, such as a trial's token, can be part of another word by chance. */
const SHORTEST_UNIQUE = 12;
const SECRET_KEY =
  /^((x-)?(api|access|auth|refresh|id)[_-]?(key|token)|token|authorization|cookie|password|secret)$/i;
const BASE64 = /^[A-Za-z0-9+/]{256,}=*$/;

const escape = (text: string): string => text.replace(/[^\w\s]/g, '\\$&');

/** Makes paths in `cwd` relative, and takes each secret out. */
function textCleaner(
  cwd: string,
  secrets: readonly string[],
): (text: string, mark?: string) => string {
  const folder = cwd.replace(/[\\/]+$/, '');
  const slashed = folder.replaceAll('\\', '/');
  const spellings = [folder, slashed, encodeURI(slashed), JSON.stringify(folder).slice(1, -1)];
  const path = new RegExp(
    `(?:file:///?|(?<![\\w.]))(?:${spellings.map(escape).join('|')})(?:([\\\\/]+)(?=[\\w.])|(?![\\w-]))`,
    'g',
  );
  const hidden = secrets
    .flatMap((secret) => [secret, secret.replace(/^(Bearer|Basic) /i, '')])
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .map((secret) =>
      secret.length < SHORTEST_UNIQUE
        ? new RegExp(`(?<![a-zA-Z0-9])${escape(secret)}(?![a-zA-Z0-9])`, 'g')
        : secret,
    );
  return (text, mark = REDACTED) => {
    const clean = hidden.reduce<string>((rest, secret) => rest.replaceAll(secret, mark), text);
    if (folder === '' || BASE64.test(clean)) return clean;
    return clean.replace(path, (_, slash?: string) => (slash ? '' : '.'));
  };
}

/** A copy without the working folder's path, the known secrets, and values whose keys say that they are secret. */
export function redact<Value>(value: Value, cwd: string, secrets: readonly string[]): Value {
  const clean = textCleaner(cwd, secrets);
  const walk = (item: unknown, secret: boolean, schema: boolean): unknown => {
    if (typeof item === 'string') return secret && !schema ? REDACTED : clean(item);
    if (Array.isArray(item)) return item.map((child) => walk(child, secret, schema));
    if (!isRecord(item)) return item;
    const entries = Object.entries(item).filter(([, child]) => child !== undefined);
    return Object.fromEntries(
      entries.map(([key, child]) => {
        const hide = secret || SECRET_KEY.test(key) || (key === 'headers' && isRecord(child));
        if (key === 'html' && typeof child === 'string' && !hide)
          return [key, clean(child, REDACTED_IN_CODE)];
        // A schema names such keys without holding their values.
        return [clean(key), walk(child, hide, schema || /^(in|out)putSchema$/.test(key))];
      }),
    );
  };
  return walk(value, false, false) as Value;
}
