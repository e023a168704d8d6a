import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { ifExists, PRIVATE, replaceFile, statOf } from './disk.js';

const MAX_BYTES = 256 * 1024;
const header = (): string => `1 ${randomUUID()}\n`;
const HEADER_BYTES = header().length;

const pathIn = (folder: string): string => join(folder, 'changes.log');

/** Tells every gateway that lists `folder` to look at this conversation again. */
export function logChange(folder: string, name: string): void {
  const path = pathIn(folder);
  // A new header sends readers back to the folder itself, so dropping the old lines loses nothing.
  if ((statOf(path)?.size ?? Infinity) > MAX_BYTES) replaceFile(path, header());
  appendFileSync(path, `${name}\n`, PRIVATE);
}

/** Follows the change log of one folder. */
export class ChangeReader {
  readonly #path: string;
  #header: string | undefined;
  #offset = 0;

  constructor(folder: string) {
    this.#path = pathIn(folder);
  }

  /** The names logged since the last call, or undefined if anything may have changed. */
  read(): string[] | undefined {
    const before = this.#header;
    const file = ifExists(() => openSync(this.#path, 'r'));
    if (file === undefined) return (this.#header = '') === before ? [] : undefined;
    const textAt = (position: number, length: number): string => {
      const bytes = Buffer.alloc(Math.max(0, length));
      return bytes.toString('latin1', 0, readSync(file, bytes, 0, bytes.length, position));
    };
    try {
      const { size } = fstatSync(file);
      this.#header = textAt(0, HEADER_BYTES);
      if (this.#header !== before || size < this.#offset) {
        this.#offset = size;
        return undefined;
      }
      const added = textAt(this.#offset, size - this.#offset);
      this.#offset += added.lastIndexOf('\n') + 1;
      return added.split('\n').slice(0, -1);
    } finally {
      closeSync(file);
    }
  }
}
