import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { problem } from '../problems.js';

const VERSION = 1;

const Stored = z.object({
  version: z.literal(VERSION),
  id: z.string(),
  agent: z.string(),
  cwd: z.string(),
  sessionId: z.string().optional(),
  title: z.string().optional(),
  /** The fingerprint of the last user message that went to the agent. */
  lastPrompt: z.string().optional(),
  failed: z.boolean().optional(),
  createdAt: z.string(),
  updatedAt: z.string(),
});

/** Which ACP session a thread is. The conversation itself is in the gateway's journal. */
export type ThreadRecord = Omit<z.infer<typeof Stored>, 'version'>;

/** Ids come from clients, so none reaches a path as it is. */
const fileName = (id: string): string => createHash('sha256').update(id).digest('hex').slice(0, 32);

function parse(file: string): ThreadRecord | undefined {
  try {
    return Stored.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    return undefined;
  }
}

/** The threads of one user, a small file each. Synchronous, so that no two requests make the same thread. */
export class Records {
  readonly #folder: string;

  constructor(dataDir: string, userId: string) {
    this.#folder = join(dataDir, 'ag-ui', fileName(userId));
  }

  read(id: string): ThreadRecord | undefined {
    if (!existsSync(this.#file(id))) return undefined;
    const record = parse(this.#file(id));
    if (record) return record;
    throw problem(
      'thread-unreadable',
      `The record of the thread ${JSON.stringify(id)} is damaged, or is from a newer acp-elements.`,
      'Upgrade the gateway, or use a new thread.',
    );
  }

  /** The latest first. */
  list(): ThreadRecord[] {
    return (existsSync(this.#folder) ? readdirSync(this.#folder) : [])
      .filter((name) => name.endsWith('.json'))
      .flatMap((name) => parse(join(this.#folder, name)) ?? [])
      .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  }

  write(record: ThreadRecord): void {
    const file = this.#file(record.id);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.new`, JSON.stringify({ version: VERSION, ...record }), { mode: 0o600 });
    renameSync(`${file}.new`, file);
  }

  remove(id: string): void {
    rmSync(this.#file(id), { force: true });
  }

  #file(id: string): string {
    return join(this.#folder, `${fileName(id)}.json`);
  }
}
