import { rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { joinLines, offHeap, type Text } from '../../heap.js';
import { fileName, makeFolder, namesIn, parseJson, replaceFile } from './disk.js';

const VERSION = 1;
const Header = z.object({ version: z.literal(VERSION), key: z.string() });

function parseValue(bytes: Buffer): [key: string, json: Text] | undefined {
  const text = bytes.toString();
  const end = text.indexOf('\n');
  const header = Header.safeParse(parseJson(text.slice(0, end))).data;
  return header && [header.key, offHeap(text.slice(end).trim())];
}

/** A conversation's values. Each is a file with a line that names its key, and then its JSON. */
export class ValuesFolder {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  put(key: string, json: Text): void {
    makeFolder(this.#path);
    const header = JSON.stringify({ version: VERSION, key });
    replaceFile(join(this.#path, `${fileName(key)}.jsonl`), joinLines([header, json]));
  }

  /** A file whose first line is damaged is left out. */
  async *read(): AsyncGenerator<[key: string, json: Text]> {
    for (const name of namesIn(this.#path).filter((file) => file.endsWith('.jsonl'))) {
      const value = parseValue(await readFile(join(this.#path, name)));
      if (value) yield value;
    }
  }

  remove(): void {
    rmSync(this.#path, { recursive: true, force: true });
  }
}
