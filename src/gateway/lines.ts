import { tooLarge } from './problems.js';

const NEWLINE = 0x0a;

/** The lines of a stream, read only as fast as they are taken. Throws at one above `maxBytes`. */
export async function* readLines(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  maxBytes = Infinity,
): AsyncGenerator<Buffer> {
  const parts: Buffer[] = [];
  let size = 0;
  const takeLine = (): Buffer => (parts.length > 1 ? Buffer.concat(parts.splice(0)) : parts.pop()!);
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      parts.push(chunk.subarray(start, end));
      size += end - start;
      if (size > maxBytes) throw tooLarge(maxBytes);
      if (newline < 0) break;
      yield takeLine();
      [size, start] = [0, end + 1];
    }
  }
  if (size > 0) yield takeLine();
}
