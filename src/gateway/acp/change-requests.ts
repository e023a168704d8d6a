import { resolve } from 'node:path';
import { z } from 'zod';
import { LIST_CHANGES, READ_CHANGE } from '../../transport/changes.js';
import type { Params } from '../../transport/json-rpc.js';
import { requireReadable, type FileContext } from './file-requests.js';
import { checked } from './guards.js';

const path = z.string().min(1).max(4096);
const step = z.int().min(0);
const readParams = z.object({ path });
const revertParams = z.object({
  target: z.union([z.object({ path }), z.object({ since: step }), z.object({ undo: step })]),
  confirmed: z.array(path).default([]),
});

/** Answers a page that reviews or reverts what its conversation changed. */
export async function changeRequest(
  method: string,
  params: Params,
  context: FileContext,
): Promise<unknown> {
  const { conversation, user } = context;
  const tracker = conversation.changes;
  if (method === LIST_CHANGES) return tracker.list(user);
  if (method === READ_CHANGE) {
    const { path } = checked(readParams, params);
    const cwd = conversation.metadata.cwd ?? user.cwd;
    await requireReadable(context, cwd, [resolve(cwd, path)]);
    return tracker.read(user, path);
  }
  const { target, confirmed } = checked(revertParams, params);
  return tracker.revert(user, target, confirmed);
}
