import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { journalFailed, journalUnreadable, sessionNotFound } from '../problems.js';
import { FACTS_ENDING, Journal, JOURNAL_VERSION } from './journal.js';

/** Names come from users and agents, so none of them reaches a path as it is. */
const fileName = (name: string): string =>
  createHash('sha256').update(name).digest('hex').slice(0, 32);

/** The journals of one user with one agent. */
export class Shelf {
  readonly #folder: string;

  constructor(dataDir: string, userId: string, agentName: string) {
    this.#folder = join(dataDir, 'conversations', fileName(userId), fileName(agentName));
  }

  /** Unique among all shelves. */
  stem(sessionId: string): string {
    return join(this.#folder, fileName(sessionId));
  }

  create(agentSessionId: string, cwd: string): Journal {
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw journalFailed(error);
    }
    // Simple agents count their sessions from 1 in each process.
    const taken = existsSync(this.stem(agentSessionId) + FACTS_ENDING);
    const sessionId = taken ? randomUUID() : agentSessionId;
    const journal = new Journal(this.stem(sessionId));
    journal.note({ version: JOURNAL_VERSION, sessionId, agentSessionId, cwd });
    return journal;
  }

  async open(sessionId: string): Promise<Journal> {
    const stem = this.stem(sessionId);
    if (!existsSync(stem + FACTS_ENDING)) throw sessionNotFound(sessionId);
    const journal = new Journal(stem);
    const { version = 0 } = await journal.readFacts();
    if (version !== JOURNAL_VERSION) throw journalUnreadable(sessionId, version > JOURNAL_VERSION);
    return journal;
  }

  remove(sessionId: string): void {
    new Journal(this.stem(sessionId)).remove();
  }

  /** With their facts read. */
  async list(): Promise<{ journal: Journal; updatedAt: Date }[]> {
    const names = existsSync(this.#folder) ? await readdir(this.#folder) : [];
    const found = [];
    for (const name of names.filter((name) => name.endsWith(FACTS_ENDING))) {
      const journal = new Journal(join(this.#folder, name.slice(0, -FACTS_ENDING.length)));
      const { sessionId } = await journal.readFacts();
      // It may have been deleted since the folder was read.
      const updatedAt = await journal.updatedAt().catch(() => undefined);
      if (sessionId !== undefined && updatedAt) found.push({ journal, updatedAt });
    }
    return found;
  }
}
