import type { ContentBlock, PromptResponse } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { withContext } from '../../session/prompts.js';
import { Kept } from '../heap.js';
import type { Prompt, TurnRunner } from './turn-runner.js';

const content = z.array(z.looseObject({ type: z.string() })).transform((b) => b as ContentBlock[]);

export const Queue = z.array(
  z.looseObject({
    id: z.string().max(200),
    content,
    origin: z.object({ app: z.string() }).optional(),
    context: z.array(z.object({ key: z.string(), label: z.string(), content })).optional(),
    held: z.boolean().optional(),
  }),
);
type Queue = z.output<typeof Queue>;

interface QueueHost {
  readonly turns: TurnRunner;
  /** Whether a prompt is the gateway's to send: the agent is running, and no page is there. */
  unattended(): boolean;
  prompt(prompt: Prompt): Promise<PromptResponse>;
  save(queue: Queue): void;
}

/** The prompts that a page has queued. It sends them itself while it is there. */
export class SavedQueue {
  prompts = new Kept<Queue>([]);
  readonly #host: QueueHost;
  #draining = false;

  constructor(host: QueueHost) {
    this.#host = host;
  }

  /** Runs them in order, until a page comes or a turn fails. */
  async drain(): Promise<void> {
    if (this.#draining) return;
    this.#draining = true;
    try {
      await this.#run();
    } catch {
      // The user reads why in the transcript, or on sending them again.
      if (this.#host.unattended()) this.hold();
    } finally {
      this.#draining = false;
    }
  }

  /** From now on each waits for the user to send it. */
  hold(): void {
    const waiting = this.#waiting();
    if (waiting.every(({ held }) => held)) return;
    const held = waiting.map((prompt) => ({ ...prompt, held: true }));
    this.prompts = new Kept<Queue>(held);
    this.#host.save(held);
  }

  #waiting(): Queue {
    return this.prompts.value.filter(({ id }) => !this.#host.turns.has(id));
  }

  async #run(): Promise<void> {
    const host = this.#host;
    for (;;) {
      // A page that came and went meanwhile may have started another turn.
      for (let turn; (turn = host.turns.pending());) {
        if (await turn) throw new Error('The turn before it has failed.');
      }
      const next = host.unattended() ? this.#waiting().find(({ held }) => !held) : undefined;
      if (!next) return;
      const { id: promptId, origin, content, context = [] } = next;
      await host.prompt({ promptId, origin, prompt: withContext(content, context) });
    }
  }
}
