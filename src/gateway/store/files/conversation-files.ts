import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { isRecord } from '../../../transport/checks.js';
import { factsOfPrompt, promptOf, searchableText } from '../records.js';
import type { Facts, JournalRecord } from '../types.js';
import { appendLines, fileName, ifExists, parseJson } from './disk.js';
import { readText, removeFile, replaceFile, statOf } from './disk.js';
import { readRecords } from './records-file.js';
import { ValuesFolder } from './values-folder.js';

export const VERSION = 1;
/** The file names of a conversation. The first group is its name. */
export const CONVERSATION_FILE = /^([0-9a-f]{32})(?:\.facts)?\.jsonl$/;

/** A line of the facts file. Settings are kept as the agent gave them. */
const FactsLine = z
  .object({
    version: z.int().min(1),
    fence: z.int().min(0),
    sessionId: z.string(),
    agentSessionId: z.string(),
    cwd: z.string(),
    prompted: z.boolean(),
    appsOnly: z.boolean(),
    title: z.string(),
    instructions: z.string(),
    instructed: z.string(),
    renamed: z.boolean(),
    status: z.enum(['running', 'needs-user', 'unread']).nullable(),
    modes: z.unknown(),
    configOptions: z.unknown(),
  })
  .partial();

export interface StoredFacts {
  version: number;
  fence: number;
  facts: Facts;
  /** Some of the facts file was unreadable, and `facts` is what could be recovered. */
  damaged: boolean;
}

type FactsLine = Partial<Facts & Pick<StoredFacts, 'version' | 'fence'>>;

/** One conversation on disk: a file of records, a short one of changes to its facts, and its values. */
export class ConversationFiles {
  readonly values: ValuesFolder;
  readonly #name: string;
  readonly #facts: string;
  readonly #damagedFacts: string;
  readonly #records: string;

  constructor(folder: string, name: string) {
    const stem = join(folder, name);
    this.#name = name;
    this.values = new ValuesFolder(`${stem}.values`);
    this.#facts = `${stem}.facts.jsonl`;
    this.#damagedFacts = `${stem}.facts.damaged`;
    this.#records = `${stem}.jsonl`;
  }

  get exists(): boolean {
    return existsSync(this.#facts) || existsSync(this.#records);
  }

  /** In whole milliseconds. Undefined if it does not exist. */
  get updatedAt(): number | undefined {
    return (statOf(this.#records) ?? statOf(this.#facts))?.mtime.getTime();
  }

  /** Resolves with undefined if its id is neither given nor in either file. */
  async readFacts(knownId?: string): Promise<StoredFacts | undefined> {
    const found: FactsLine = {};
    let damaged = false;
    for (const line of readText(this.#facts)?.split('\n') ?? []) {
      if (!line.trim()) continue;
      const value = parseJson(line);
      const { data } = FactsLine.safeParse(value);
      // Another version may give the other keys other types.
      if (isRecord(value) && Number(value.version) > VERSION) found.version = Number(value.version);
      if (data) Object.assign(found, data);
      else damaged = true;
    }
    const { version = VERSION, fence = 0, ...facts } = found;
    const isOwn = (id: unknown): id is string =>
      typeof id === 'string' && fileName(id) === this.#name;
    let sessionId = [facts.sessionId, knownId].find(isOwn);
    damaged ||= !isOwn(facts.sessionId);

    // One that seems to have had no prompt is hidden and later deleted, so the records must agree.
    for await (const record of sessionId && facts.prompted ? [] : this.records('')) {
      sessionId ??= [record.params.sessionId].find(isOwn);
      const prompt = promptOf(record);
      if (prompt) Object.assign(facts, factsOfPrompt(prompt, facts));
      if (sessionId && facts.prompted) break;
    }
    if (sessionId === undefined) return undefined;
    return { version, fence, damaged, facts: { agentSessionId: sessionId, ...facts, sessionId } };
  }

  appendFacts(changes: FactsLine): void {
    appendLines(this.#facts, [JSON.stringify(changes)]);
  }

  /** Starts the facts file anew. An earlier one is kept beside it, for repair by hand. */
  replaceFacts(facts: FactsLine): void {
    ifExists(() => renameSync(this.#facts, this.#damagedFacts));
    replaceFile(this.#facts, `${JSON.stringify({ version: VERSION, ...facts })}\n`);
  }

  records(sessionId: string): AsyncGenerator<JournalRecord> {
    return readRecords(this.#records, sessionId);
  }

  appendRecords(records: readonly JournalRecord[]): void {
    appendLines(
      this.#records,
      records.map(({ line }) => line),
    );
  }

  /** Whether its prompts and replies hold all of `words`, which are in lower case. */
  async mentions(words: readonly string[]): Promise<boolean> {
    const overlap = Math.max(...words.map(({ length }) => length));
    let missing = words;
    let text = '';
    for await (const record of this.records('')) {
      text = text.slice(-overlap) + searchableText(record).toLowerCase();
      missing = missing.filter((word) => !text.includes(word));
      if (missing.length === 0) return true;
    }
    return false;
  }

  remove(): void {
    this.values.remove();
    for (const path of [this.#records, this.#facts, this.#damagedFacts]) removeFile(path);
  }
}
