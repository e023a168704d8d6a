import { rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { fileName, makeFolder, namesIn, parseJson, replaceFile } from './disk.js';

const VERSION = 1;
const Header = z.object({ version: z.literal(VERSION), key: z.string() });

/** A conversation's values. Each is a file with a line that names its key, and then its JSON. */
export class ValuesFolder {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  put(key: string, json: string): void {
    makeFolder(this.#path);
    const header = JSON.stringify({ version: VERSION, key });
    replaceFile(join(this.#path, `${fileName(key)}.jsonl`), `${header}\n${json}\n`);
  }

  /** A file whose first line is damaged is left out. */
  async *read(): AsyncGenerator<[key: string, json: string]> {
    for (const name of namesIn(this.#path).filter((file) => file.endsWith('.jsonl'))) {
      const text = await readFile(join(this.#path, name), 'utf8');
      const end = text.indexOf('\n');
      const header = Header.safeParse(parseJson(text.slice(0, end))).data;
      if (header) yield [header.key, text.slice(end).trim()];
    }
  }

  remove(): void {
    rmSync(this.#path, { recursive: true, force: true });
  }
}
