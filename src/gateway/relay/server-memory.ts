import type { Json, ServerInfo } from '../../mcp/protocol.js';
import { failure } from '../../mcp/upstream/problems.js';
import { HEAP_BYTES, heapSize } from '../heap.js';
import { MemoryPool, MemoryShare } from '../memory-pool.js';

const LIMIT = HEAP_BYTES / 8;

/** Apart from the users' pool, so that a server with many tools does not hold up their prompts. */
const pool = new MemoryPool({
  total: LIMIT,
  perOwner: LIMIT,
  refusal: (_, name) =>
    failure(
      'servers-too-large',
      `The gateway has no room for the MCP server “${name}”: the instructions and tools of all its connections to servers are at their limit of ${Math.round(LIMIT / 2 ** 20)} MiB.`,
      'Have the servers offer less, or give the gateway a larger --max-old-space-size.',
    ),
});

/** Counts what one connection keeps of an MCP server. Its methods throw `servers-too-large`. */
export class ServerMemory {
  readonly #share: MemoryShare<'info' | 'tools'>;

  constructor(name: string) {
    this.#share = new MemoryShare(pool, name);
  }

  countInfo(info: ServerInfo): void {
    this.#share.claim('info', heapSize(info));
  }

  /** Gives the counter of one listing's pages. The longest list counts, since one that fails leaves the last. */
  startListing(): (page: Json) => void {
    let bytes = 0;
    return (page) => {
      bytes += heapSize(page);
      if (bytes > this.#share.sizeOf('tools')) this.#share.claim('tools', bytes);
    };
  }

  end(): void {
    this.#share.end();
  }
}
