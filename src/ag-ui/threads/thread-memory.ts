import { HEAP_BYTES, heapSize } from '../../gateway/heap.js';
import { MemoryBudget } from '../../gateway/memory-budget.js';

/** One for the process, as the heap is. */
export const threadMemory = new MemoryBudget(HEAP_BYTES / 3);

/** What an entry of the timeline costs beside its text, with its records in the translation. */
const BYTES_PER_ENTRY = 400;
/** A text is held as it came, joined to its message, and as an event. */
const COPIES = 3;
/** A question is also in an interrupt, the state and the audit, and its id in each of its events. */
const REQUEST_COPIES = 10;

export const toolBytes = (tools: readonly object[]): number => COPIES * heapSize(tools);

/** Returns a function that estimates how much of the heap each message of one connection will keep. */
export function heapEstimator(): (message: object) => number {
  let last: string | undefined;
  return (message) => {
    const { update = message } = Object(Reflect.get(message, 'params'));
    const { sessionUpdate, messageId, content } = Object(update);
    const kind = JSON.stringify([sessionUpdate, messageId]);
    const joinsEntry = kind === last && kind.includes('_chunk"');
    last = kind;
    if (joinsEntry && content?.type === 'text') return COPIES * heapSize(content.text);
    const isRequest = 'id' in message && 'method' in message;
    return (isRequest ? REQUEST_COPIES : COPIES) * heapSize(update) + BYTES_PER_ENTRY;
  };
}
