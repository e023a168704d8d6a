const SECRET_NAME = /key|token|secret|passw|credential|auth|header/i;
/** Shorter values, such as `1` or `debug`, are settings, and hiding them would garble the text. */
const MIN_LENGTH = 6;

/**
 * A server's output without the secrets that it was started with: its own `env`, inherited
 * variables and options whose names suggest one, and passwords in URLs.
 */
export function redact(
  text: string,
  { args = [], env = {} }: { args?: readonly string[]; env?: Record<string, string> },
  inherited: Record<string, string>,
): string {
  const options = args.map((arg, index) => {
    const [, name, value] = /^([\w-]+)[=:]\s*(.*)$/s.exec(arg) ?? [];
    return name && SECRET_NAME.test(name)
      ? [name, value]
      : [/^-.*/.exec(args[index - 1] ?? ''), arg];
  });
  const named = [...options, ...Object.entries(inherited)]
    .filter(([name]) => SECRET_NAME.test(String(name)))
    .map(([, value]) => String(value));
  return [...Object.values(env), ...named]
    .flatMap((secret) => [secret, secret.replace(/^.*\b(Bearer|Basic) /i, '')])
    .filter((secret) => secret.length >= MIN_LENGTH)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text)
    .replace(/(?<=:\/\/)[^\s/@]+@/g, '[hidden]@');
}
