import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { isRecord } from '../../../transport/checks.js';
import { metadataOfPrompt, promptOf, searchableText } from '../records.js';
import type { Metadata, JournalRecord } from '../types.js';
import { appendLines, fileName, ifExists, parseJson } from './disk.js';
import { readText, removeFile, replaceFile, statOf } from './disk.js';
import { readMessages, readRecords } from './records-file.js';
import { ValuesFolder } from './values-folder.js';

export const VERSION = 1;
/** The file names of a conversation. The first group is its name. */
export const CONVERSATION_FILE = /^([0-9a-f]{32})(?:\.facts)?\.jsonl$/;

/** A long text is split into words in slices, which overlap by the longest search. */
const WORDS_SLICE = 2 ** 16;
const WORDS_OVERLAP = 200;

/** A line of the metadata file. Settings are kept as the agent gave them. */
const MetadataLine = z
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

export interface StoredMetadata {
  version: number;
  fence: number;
  metadata: Metadata;
  /** Some of the metadata file was unreadable, and `metadata` is what could be recovered. */
  damaged: boolean;
}

type MetadataLine = Partial<Metadata & Pick<StoredMetadata, 'version' | 'fence'>>;

/** One conversation on disk: a file of records, a short one of changes to its metadata, and its values. */
export class ConversationFiles {
  readonly values: ValuesFolder;
  readonly #name: string;
  readonly #metadata: string;
  readonly #damagedMetadata: string;
  readonly #records: string;

  constructor(folder: string, name: string) {
    const stem = join(folder, name);
    this.#name = name;
    this.values = new ValuesFolder(`${stem}.values`);
    this.#metadata = `${stem}.facts.jsonl`;
    this.#damagedMetadata = `${stem}.facts.damaged`;
    this.#records = `${stem}.jsonl`;
  }

  get exists(): boolean {
    return existsSync(this.#metadata) || existsSync(this.#records);
  }

  /** In whole milliseconds. Undefined if it does not exist. */
  get updatedAt(): number | undefined {
    return (statOf(this.#records) ?? statOf(this.#metadata))?.mtime.getTime();
  }

  /** Resolves with undefined if its id is neither given nor in either file. */
  async readMetadata(knownId?: string): Promise<StoredMetadata | undefined> {
    const found: MetadataLine = {};
    let damaged = false;
    for (const line of readText(this.#metadata)?.split('\n') ?? []) {
      if (!line.trim()) continue;
      const value = parseJson(line);
      const { data } = MetadataLine.safeParse(value);
      // Another version may give the other keys other types.
      if (isRecord(value) && Number(value.version) > VERSION) found.version = Number(value.version);
      if (data) Object.assign(found, data);
      else damaged = true;
    }
    const { version = VERSION, fence = 0, ...metadata } = found;
    const isOwn = (id: unknown): id is string =>
      typeof id === 'string' && fileName(id) === this.#name;
    let sessionId = [metadata.sessionId, knownId].find(isOwn);
    damaged ||= !isOwn(metadata.sessionId);

    // One that seems to have had no prompt is hidden and later deleted, so the records must agree.
    for await (const record of sessionId && metadata.prompted ? [] : this.records('')) {
      sessionId ??= [record.params.sessionId].find(isOwn);
      const prompt = promptOf(record);
      if (prompt) Object.assign(metadata, metadataOfPrompt(prompt, metadata));
      if (sessionId && metadata.prompted) break;
    }
    if (sessionId === undefined) return undefined;
    return {
      version,
      fence,
      damaged,
      metadata: { agentSessionId: sessionId, ...metadata, sessionId },
    };
  }

  appendMetadata(changes: MetadataLine): void {
    appendLines(this.#metadata, [JSON.stringify(changes)]);
  }

  /** Starts the metadata file anew. An earlier one is kept beside it, for repair by hand. */
  replaceMetadata(metadata: MetadataLine): void {
    ifExists(() => renameSync(this.#metadata, this.#damagedMetadata));
    replaceFile(this.#metadata, `${JSON.stringify({ version: VERSION, ...metadata })}\n`);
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

  /** The distinct words of its prompts and replies, in lower case, with a space between them. */
  async words(): Promise<string> {
    const words = new Set<string>();
    let text = '';
    const take = (): void => {
      for (const word of text.toLowerCase().split(/\s+/)) words.add(word);
    };
    for await (const record of readMessages(this.#records)) {
      text += searchableText(record);
      if (text.length < WORDS_SLICE) continue;
      take();
      text = text.slice(-WORDS_OVERLAP);
    }
    take();
    return [...words].join(' ');
  }

  remove(): void {
    this.values.remove();
    for (const path of [this.#records, this.#metadata, this.#damagedMetadata]) removeFile(path);
  }
}
