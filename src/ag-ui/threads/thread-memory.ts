import type { AppHostState } from '../../apps/types.js';
import { HEAP_BYTES, heapSize } from '../../gateway/heap.js';
import { MemoryBudget, type Holder } from '../../gateway/memory-budget.js';
import { MAX_EXCHANGES_LENGTH } from '../../mcp/proxy/app-requests.js';

/** One for the process, as the heap is. */
const budget = new MemoryBudget(HEAP_BYTES / 3);

/** What an entry of the timeline costs beside its text, with its records in the translation. */
const BYTES_PER_ENTRY = 400;
/** A text is held as it came, joined to its message, and as an event. */
const COPIES = 3;
/** A question is also in an interrupt, the state and the audit, and its id in each of its events. */
const REQUEST_COPIES = 10;

type Part = 'tools' | 'servers' | 'exchanges';

/** Estimates what one process of a thread keeps on the heap. Past the budget, a thread is evicted. */
export class ThreadMemory {
  readonly #holder: Holder;
  readonly #parts = new Map<Part, number>();
  readonly #results = new WeakSet<object>();
  #host: AppHostState | undefined;
  #lastKind: string | undefined;
  #ended = false;

  constructor(holder: Holder) {
    this.#holder = holder;
  }

  /** Counts a message from the gateway's ACP side. */
  received(message: object): void {
    const { update = message } = Object(Reflect.get(message, 'params'));
    const { sessionUpdate, messageId, content } = Object(update);
    const kind = JSON.stringify([sessionUpdate, messageId]);
    const joinsEntry = kind === this.#lastKind && kind.includes('_chunk"');
    this.#lastKind = kind;
    if (joinsEntry && content?.type === 'text') return this.#add(COPIES * heapSize(content.text));
    const isRequest = 'id' in message && 'method' in message;
    this.#add((isRequest ? REQUEST_COPIES : COPIES) * heapSize(update) + BYTES_PER_ENTRY);
  }

  declared(tools: readonly object[]): void {
    this.#set('tools', COPIES * heapSize(tools));
  }

  /** Counts the servers' tools, and the results of Apps. */
  hostChanged(state: AppHostState): void {
    const before = this.#host;
    this.#host = state;
    if (state.servers !== before?.servers) this.#set('servers', COPIES * heapSize(state.servers));
    for (const { result } of state.calls === before?.calls ? [] : state.calls) {
      if (!result || this.#results.has(result)) continue;
      this.#results.add(result);
      this.#add(COPIES * heapSize(result));
    }
  }

  /** Counts an App's request with its result. The sidecar keeps the latest. */
  exchanged(exchange: object): void {
    const bytes = (this.#parts.get('exchanges') ?? 0) + heapSize(exchange);
    this.#set('exchanges', Math.min(bytes, MAX_EXCHANGES_LENGTH));
  }

  end(): void {
    this.#ended = true;
    budget.free(this.#holder);
  }

  #add(bytes: number): void {
    if (!this.#ended) budget.add(this.#holder, bytes);
  }

  #set(part: Part, bytes: number): void {
    if (!this.#ended) budget.free(this.#holder, this.#parts.get(part) ?? 0);
    this.#parts.set(part, bytes);
    this.#add(bytes);
  }
}
