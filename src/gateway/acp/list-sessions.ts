import type { ListSessionsResponse } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import { z } from 'zod';
import { META, ownMeta } from '../../transport/extensions.js';
import type { Params } from '../../transport/json-rpc.js';
import { confine } from '../confine.js';
import type { User } from '../core.js';
import type { Scope, RecordStore } from '../store/types.js';
import { checked } from './guards.js';

const PAGE_SIZE = 50;
const MAX_SEARCH_LENGTH = 200;
/** Every page view opens a session. One without a prompt is kept only for a reload to find. */
const UNPROMPTED_MS = 7 * 24 * 60 * 60 * 1000;

const listParams = z.object({ cwd: z.string().nullish(), cursor: z.string().nullish() });
const listMeta = z.object({ search: z.string().max(MAX_SEARCH_LENGTH).optional() }).prefault({});

interface Lister {
  readonly store: RecordStore;
  readonly scope: Scope;
  readonly user: User;
  /** The ids of the conversations that the client has open. */
  readonly held: readonly string[];
  readonly log: Logger;
}

/** Answers `session/list` from the store. */
export async function listSessions(
  params: Params,
  { store, scope, user, held, log }: Lister,
): Promise<ListSessionsResponse> {
  const { cwd, cursor } = checked(listParams, params);
  const { search } = checked(listMeta, ownMeta(params));
  if (!cursor) {
    await store
      .prune(scope, new Date(Date.now() - UNPROMPTED_MS))
      .catch((error: unknown) => log.warn({ err: error }, 'unused conversations not removed'));
  }
  const { conversations, nextCursor } = await store.list(scope, {
    limit: PAGE_SIZE,
    cursor: cursor || undefined,
    cwd: cwd ? await confine(user, cwd).catch(() => cwd) : undefined,
    search,
    unprompted: held,
  });
  const sessions = conversations.map(({ status, ...one }) => ({
    ...one,
    cwd: one.cwd ?? user.cwd,
    ...(status && { _meta: { [META]: { status } } }),
  }));
  return { sessions, nextCursor };
}
