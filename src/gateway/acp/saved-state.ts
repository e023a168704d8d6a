import type { PromptResponse } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import { z } from 'zod';
import { asJson } from '../../mcp/protocol.js';
import type { Params } from '../../transport/json-rpc.js';
import { APP_PREFIX, CONTEXT_KEY, QUEUE_KEY, VIEW_PREFIX } from '../../transport/saved.js';
import { Kept } from '../heap.js';
import type { ConversationMemory } from '../request-memory.js';
import { AppRecorder } from '../sidecar/app-recorder.js';
import type { Journal } from '../store/journal.js';
import { metadataOfApp } from '../store/records.js';
import { checked } from './guards.js';
import type { Page } from './page.js';
import { Queue, SavedQueue } from './saved-queue.js';
import { ValueStore } from './value-store.js';
import type { Prompt, TurnRunner } from './turn-runner.js';

const KEY = new RegExp(`^(${QUEUE_KEY}|${CONTEXT_KEY}|(${APP_PREFIX}|${VIEW_PREFIX}).{1,200})$`);
const saveParams = z.object({ key: z.string().regex(KEY), value: z.unknown() });
const queueParams = z.object({ value: Queue });

interface Owner {
  readonly turns: TurnRunner;
  readonly memory: ConversationMemory;
  readonly holder: Page | undefined;
  readonly process: object | undefined;
  prompt(prompt: Prompt, extra: Params, signal: AbortSignal): Promise<PromptResponse>;
}

/** What a conversation has beside its transcript: its Apps, its queue and its App context. */
export class SavedState {
  readonly values: ValueStore;
  readonly queue: SavedQueue;
  readonly apps: AppRecorder;
  readonly #journal: Journal;

  constructor(owner: Owner, journal: Journal, log: Logger) {
    const save = async (key: string, value: unknown, writer?: Page): Promise<void> => {
      try {
        await this.values.set(key, value, writer);
      } catch (err) {
        log.error({ err, key }, 'value not stored');
      }
    };
    this.#journal = journal;
    this.values = new ValueStore(journal, owner.memory, () => owner.holder);
    this.apps = new AppRecorder(
      owner.memory,
      () => owner.turns.ended,
      (id, call) => save(APP_PREFIX + id, call),
    );
    this.queue = new SavedQueue({
      turns: owner.turns,
      unattended: () => owner.process !== undefined && !owner.holder,
      prompt: (prompt) => owner.prompt(prompt, {}, new AbortController().signal),
      // A page that is there decides for itself which of its prompts still go.
      save: (queue) => save(QUEUE_KEY, queue, owner.holder),
    });
  }

  restore(): Promise<void> {
    return this.values.restore((key, value) => {
      if (key === QUEUE_KEY) this.queue.prompts = new Kept(Queue.safeParse(value).data ?? []);
    });
  }

  /** Answers `_acp-elements/save`. */
  save(params: Params, page: Page, spend: (bytes: number) => void): Promise<void> {
    const { key, value } = checked(saveParams, params);
    const prompts = key === QUEUE_KEY ? checked(queueParams, params).value : undefined;
    const stored = this.values.set(key, value, page, spend);
    if (prompts) this.queue.prompts = new Kept(prompts);
    if (key.startsWith(APP_PREFIX)) {
      this.#journal.note(metadataOfApp(asJson(asJson(value).tool), this.#journal.metadata));
    }
    return stored;
  }
}
