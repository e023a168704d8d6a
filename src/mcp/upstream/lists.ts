import { RpcError } from '../../transport/json-rpc.js';
import { asItems, type Json, type List } from '../protocol.js';
import { inTime, type McpClient } from './mcp-client.js';
import { failure } from './problems.js';

const MAX_PAGES = 1000;
const MAX_LENGTH = 32 * 2 ** 20;

/** When a result stops being fresh. One that gives no `ttlMs` lasts until a change is announced. */
export const expiryOf = ({ ttlMs }: Json): number =>
  typeof ttlMs === 'number' ? Date.now() + ttlMs : Infinity;

/** Every item of a paged list. Any string is a cursor, and one that repeats ends the list. `count` may refuse a page by throwing. */
export async function listAll(
  connection: McpClient,
  list: List,
  count?: (page: Json) => void,
): Promise<{ items: Json[]; expiresAt: number }> {
  const pages: Json[][] = [];
  const cursors = new Set<string | undefined>();
  let cursor: string | undefined;
  let [length, expiresAt] = [0, Infinity];
  while (connection.info.capabilities[list] && !cursors.has(cursor)) {
    if (cursors.add(cursor).size > MAX_PAGES || length > MAX_LENGTH) {
      throw failure(
        'list-too-long',
        `The ${list} of the MCP server “${connection.name}” fill more than ${MAX_PAGES} pages or ${MAX_LENGTH / 2 ** 20} MiB.`,
        'Have it offer fewer, and check that its last page has no `nextCursor`.',
      );
    }
    const params = cursor === undefined ? {} : { cursor };
    const page = await connection.request(`${list}/list`, params, inTime()).catch((error) => {
      // Some servers mean the end by an empty cursor, and refuse to get it back.
      if (cursor === '' && error instanceof RpcError) return {} as Json;
      throw error;
    });
    count?.(page);
    pages.push(asItems(page[list]));
    length += JSON.stringify(page).length;
    expiresAt = Math.min(expiresAt, expiryOf(page));
    cursor = typeof page.nextCursor === 'string' ? page.nextCursor : undefined;
  }
  return { items: pages.flat(), expiresAt };
}
