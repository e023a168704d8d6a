import { z } from 'zod';
import { problem } from '../../gateway/http/problems.js';
import type { Documents, RecordStore } from '../../gateway/store/types.js';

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

/** The stored threads of one user. */
export class ThreadRecords {
  readonly #documents: Documents;

  constructor(store: RecordStore, userId: string) {
    this.#documents = store.documents('ag-ui', userId);
  }

  async read(id: string): Promise<ThreadRecord | undefined> {
    const { success, data } = Stored.optional().safeParse(await this.#documents.get(id));
    if (success) return data;
    throw problem(
      'thread-unreadable',
      `The record of the thread ${JSON.stringify(id)} is damaged, or is from a newer acp-elements.`,
      'Upgrade the gateway, or use a new thread.',
    );
  }

  /** The latest first. */
  async list(): Promise<ThreadRecord[]> {
    return (await this.#documents.list())
      .flatMap((value) => Stored.safeParse(value).data ?? [])
      .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  }

  /** Of a stored thread only `changes` are written, which keeps what another gateway has changed. */
  write(record: ThreadRecord, changes: Partial<ThreadRecord>): Promise<void> {
    return this.#documents.update(record.id, (value) => {
      const stored = Stored.safeParse(value).data;
      const base = stored?.sessionId === record.sessionId ? stored : record;
      return { version: VERSION, ...base, ...changes };
    });
  }

  remove(id: string): Promise<void> {
    return this.#documents.update(id, () => undefined);
  }
}
