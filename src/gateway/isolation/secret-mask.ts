import { Transform } from 'node:stream';

/** Shorter values, such as an API's version date, would match ordinary text. */
const MIN_SECRET_LENGTH = 12;
const SECRET_HEADER = /auth|key|token|secret|cookie|password/i;
const MIN_NAMED_SECRET_LENGTH = 6;

/** The values of these headers that are worth hiding, without a scheme such as `Bearer`. */
export function secretsIn(headers: Readonly<Record<string, string>>): string[] {
  return Object.entries(headers).flatMap(([name, value]) => {
    const secret = value.replace(/^(Bearer|Basic|Token) +/i, '');
    const shortest = SECRET_HEADER.test(name) ? MIN_NAMED_SECRET_LENGTH : MIN_SECRET_LENGTH;
    return secret.length >= shortest ? [secret] : [];
  });
}

/** Keeps the length, so the response's `Content-Length` stays true. */
export const mask = (text: string, secrets: readonly string[]): string =>
  secrets.reduce((rest, secret) => rest.replaceAll(secret, '*'.repeat(secret.length)), text);

/** Masks secrets in a stream. It holds back only bytes that could be the start of one. */
export function maskStream(secrets: readonly string[]): Transform {
  let held = '';
  return new Transform({
    transform(chunk: Buffer, _, done) {
      const text = mask(held + chunk.toString('latin1'), secrets);
      const cut = Math.min(text.length, ...secrets.map((secret) => partialMatchAt(text, secret)));
      held = text.slice(cut);
      done(null, Buffer.from(text.slice(0, cut), 'latin1'));
    },
    flush: (done) => done(null, Buffer.from(held, 'latin1')),
  });
}

/** The index of the longest suffix of `text` that is a prefix of `secret`. */
function partialMatchAt(text: string, secret: string): number {
  let index = Math.max(0, text.length - secret.length + 1);
  while (!secret.startsWith(text.slice(index))) index++;
  return index;
}
