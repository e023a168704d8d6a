import {
  appendFileSync,
  closeSync,
  createReadStream,
  fstatSync,
  openSync,
  readSync,
} from 'node:fs';
import { readLines } from '../lines.js';
import { journalFailed } from '../problems.js';

/** An append-only file of JSON lines, for its owner alone. A torn line costs only itself. */
export class LogFile<Entry extends object> {
  readonly path: string;
  #descriptor: number | undefined;

  constructor(path: string) {
    this.path = path;
  }

  /** Returns the line once the system has it, so that killing this process cannot lose it. */
  append(entry: Entry): string {
    const line = JSON.stringify(entry);
    try {
      appendFileSync(this.#descriptor ?? this.#open(), `${line}\n`);
    } catch (error) {
      this.close();
      throw journalFailed(error);
    }
    return line;
  }

  async *read(): AsyncGenerator<{ entry: Entry; line: string }> {
    try {
      for await (const line of readLines(createReadStream(this.path))) {
        const entry = parse(line);
        if (entry) yield { entry: entry as Entry, line };
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw journalFailed(error);
    }
  }

  /** Frees the descriptor until the next append. */
  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #open(): number {
    const descriptor = (this.#descriptor = openSync(this.path, 'a+', 0o600));
    const { size } = fstatSync(descriptor);
    const last = Buffer.from('\n');
    if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
    if (last.toString() !== '\n') appendFileSync(descriptor, '\n');
    return descriptor;
  }
}

function parse(line: string): object | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return value instanceof Object ? value : undefined;
  } catch {
    return undefined;
  }
}
