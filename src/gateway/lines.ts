import type { Readable } from 'node:stream';
import { tooLarge } from './problems.js';

const NEWLINE = 0x0a;

/** The lines of a stream, read only as fast as they are taken. Throws at one above `maxBytes`. */
export async function* readLines(stream: Readable, maxBytes = Infinity): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline;
      parts.push(chunk.subarray(start, end));
      size += end - start;
      if (size > maxBytes) throw tooLarge(maxBytes);
      if (newline < 0) break;
      yield Buffer.concat(parts).toString();
      [parts, size, start] = [[], 0, end + 1];
    }
  }
  if (size > 0) yield Buffer.concat(parts).toString();
}
