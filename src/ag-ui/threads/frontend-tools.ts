import { randomUUID } from 'node:crypto';
import type { Message, Tool } from '@ag-ui/core';
import type { PageTool } from '../../apps/types.js';
import { blocksOf } from '../translate/prompt.js';

export interface FrontendCall {
  readonly id: string;
  readonly name: string;
  readonly input: unknown;
  /** A run has carried it to the frontend. */
  announced: boolean;
  resolve(result: unknown): void;
}

/** The frontend's tools as page tools. A call waits here until a later run brings its result. */
export class FrontendTools {
  names: readonly string[] = [];
  readonly #waiting = new Map<string, FrontendCall>();
  readonly #changed: () => void;
  #declared = '[]';

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  get waiting(): FrontendCall[] {
    return [...this.#waiting.values()];
  }

  /** Returns undefined if the agent has these already. */
  declare(tools: readonly Tool[]): PageTool[] | undefined {
    const declared = JSON.stringify(tools);
    if (declared === this.#declared) return undefined;
    this.#declared = declared;
    this.names = tools.map(({ name }) => name);
    return tools.map(({ name, description, parameters }) => ({
      name,
      description,
      inputSchema: parameters,
      execute: (input, { signal }) => this.#call(name, input, signal),
    }));
  }

  /** Returns whether any of the messages was a result that a call waited for. */
  answer(messages: readonly Message[]): boolean {
    const before = this.#waiting.size;
    for (const message of messages) {
      if (message.role !== 'tool') continue;
      const { toolCallId, content, error } = message;
      if (!this.#waiting.has(toolCallId)) continue;
      const blocks = [content, error ?? ''].flatMap(blocksOf);
      this.#settle(toolCallId, {
        content: blocks.length > 0 ? blocks : blocksOf('Done.'),
        isError: error !== undefined,
      });
    }
    return this.#waiting.size < before;
  }

  abandon(): void {
    for (const id of this.#waiting.keys()) this.#giveUp(id);
  }

  #call(name: string, input: unknown, signal: AbortSignal): Promise<unknown> {
    signal.throwIfAborted();
    return new Promise((resolve) => {
      const id = randomUUID();
      this.#waiting.set(id, { id, name, input, announced: false, resolve });
      signal.addEventListener('abort', () => this.#giveUp(id));
      this.#changed();
    });
  }

  #giveUp(id: string): void {
    this.#settle(id, { content: blocksOf('The frontend gave no result.'), isError: true });
  }

  #settle(id: string, result: unknown): void {
    this.#waiting.get(id)?.resolve(result);
    this.#waiting.delete(id);
  }
}
