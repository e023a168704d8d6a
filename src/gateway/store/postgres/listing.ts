import { listedStatus } from '../records.js';
import type { Metadata, Listing, ListQuery, Scope, Summary } from '../types.js';
import { keyOf, scopeKeys, searchForm } from './columns.js';
import type { Database } from './database.js';

const CURSOR = /^(\d{1,14}) (\d{1,18})$/;

interface Row {
  readonly id: string;
  readonly metadata: string;
  readonly updated_at: Date;
  readonly leased: boolean;
}

export function listQuery(scope: Scope, query: ListQuery): { text: string; values: unknown[] } {
  const { limit, cursor, cwd, marked, search = '', unprompted = [] } = query;
  const values: unknown[] = scopeKeys(scope);
  const bind = (value: unknown): string => `$${values.push(value)}`;
  const conditions = [`(prompted OR session_key = ANY (${bind(unprompted.map(keyOf))}))`];
  if (marked) conditions.push('marked');
  if (cwd !== undefined) conditions.push(`(cwd_key IS NULL OR cwd_key = ${bind(keyOf(cwd))})`);
  if (cursor) {
    const [, time = 0, id = 0] = CURSOR.exec(cursor) ?? [];
    conditions.push(`(updated_at, id) < (${bind(new Date(Number(time)))}, ${bind(id)})`);
  }
  for (const word of new Set(searchForm(search).split(/\s+/).filter(Boolean))) {
    const pattern = bind(`%${word.replace(/[\\%_]/g, '\\$&')}%`);
    conditions.push(`(search_title LIKE ${pattern} OR search_tail LIKE ${pattern} OR id IN (
      SELECT conversation FROM acp_elements.passages WHERE user_key = $1 AND passage LIKE ${pattern}))`);
  }
  const text = `SELECT id, metadata, updated_at,
      EXISTS (SELECT FROM acp_elements.live_gateways g WHERE g.id = c.owner) AS leased
    FROM acp_elements.conversations c
    WHERE user_key = $1 AND agent_key = $2 AND ${conditions.join(' AND ')}
    ORDER BY updated_at DESC, id DESC LIMIT ${bind(limit + 1)}`;
  return { text, values };
}

function summaryOf({ metadata, updated_at, leased }: Row): Summary {
  const { sessionId, cwd, title, status: stored } = JSON.parse(metadata) as Metadata;
  const status = listedStatus(stored, leased);
  return { sessionId, cwd, title, updatedAt: updated_at.toISOString(), ...(status && { status }) };
}

export async function list(database: Database, scope: Scope, query: ListQuery): Promise<Listing> {
  const { text, values } = listQuery(scope, query);
  const rows = await database.query<Row>(text, values);
  const conversations = rows.slice(0, query.limit).map(summaryOf);
  if (rows.length <= query.limit) return { conversations };
  const { updated_at, id } = rows[query.limit - 1]!;
  return { conversations, nextCursor: `${updated_at.getTime()} ${id}` };
}
