import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { forkParams } from '../../session/fork.js';
import { TURN } from '../../transport/extensions.js';
import type { Params } from '../../transport/json-rpc.js';
import type { User } from '../core.js';
import { bytesLeft } from '../operator/admit-prompt.js';
import type { OperatorServices } from '../operator/events.js';
import { storageLimit } from '../operator/problems.js';
import { withStoredInstructions } from '../operator/session-start.js';
import { badRequest, methodNotAllowed } from '../problems.js';
import { promptOf, toRecord } from '../store/records.js';
import type { JournalRecord, Lease, Scope } from '../store/types.js';
import type { OpenConversation } from './conversation.js';
import { checked, confineSetup, readSetup } from './guards.js';

const BATCH_CHARACTERS = 2 ** 20;

const id = z.string().min(1).max(1024);
const pointParams = z
  .object({ turns: z.int().min(1), cursorId: id.optional(), messageId: id.optional() })
  .refine(({ cursorId, messageId }) => cursorId ?? messageId, 'it needs a cursorId or a messageId');

/** One copy of a journal at a time, since a short request asks for a long write. */
const forking = new WeakSet<OpenConversation>();

async function copyTurns(
  source: OpenConversation,
  turns: number,
  lease: Lease,
  spend: (bytes: number) => void,
): Promise<void> {
  const { sessionId } = lease.metadata;
  const batch: JournalRecord[] = [];
  let [seq, started, characters] = [0, 0, 0];
  const startsTurn = (record: JournalRecord): boolean => promptOf(record) !== undefined;
  const copy = ({ method, params }: JournalRecord): JournalRecord =>
    toRecord(++seq, method, params.sessionId === source.id ? { ...params, sessionId } : params);
  for await (const record of source.records()) {
    if (startsTurn(record) && ++started > turns) break;
    if (record.method !== TURN && record.method !== 'session/update') continue;
    spend(Buffer.byteLength(record.line));
    batch.push(copy(record));
    if ((characters += record.line.length) < BATCH_CHARACTERS) continue;
    await lease.write(batch.splice(0));
    characters = 0;
  }
  const { title, modes, configOptions, instructions } = source.metadata;
  await lease.write(batch, { prompted: true, title, modes, configOptions, instructions });
}

/** Forks the agent's session, and stores a conversation with the same first turns. The client then loads it. */
export async function fork(
  { params, signal }: { params: Params; signal: AbortSignal },
  source: OpenConversation,
  services: OperatorServices,
  user: User,
  scope: Scope,
): Promise<{ sessionId: string }> {
  const point = checked(pointParams, params);
  const { settings, store } = services;
  const given = { ...readSetup(params, settings), cwd: source.metadata.cwd ?? user.cwd };
  const setup = withStoredInstructions(await confineSetup(given, user), source.metadata);
  const process = await source.live();
  if (!process.support.fork) throw methodNotAllowed('session/fork');
  if (forking.has(source)) throw badRequest('this conversation is being forked already');
  forking.add(source);
  try {
    let room = await bytesLeft(services, user);
    const spend = (bytes: number): void => {
      if ((room -= bytes) <= 0) throw storageLimit(user.limits.maxBytesPerUser);
    };
    spend(0);
    const asked = { ...(await process.declare(setup)), ...forkParams(point), sessionId: source.id };
    const answer = await source.request('session/fork', asked, signal);
    const agentSessionId = checked(z.object({ sessionId: id }), answer).sessionId;
    const metadata = { agentSessionId, cwd: setup.cwd };
    let lease = await store.create(scope, { ...metadata, sessionId: agentSessionId });
    while (!lease) lease = await store.create(scope, { ...metadata, sessionId: randomUUID() });
    try {
      await copyTurns(source, point.turns, lease, spend);
    } catch (error) {
      await lease.remove().catch(() => {});
      throw error;
    } finally {
      await lease.release();
    }
    return { sessionId: lease.metadata.sessionId };
  } finally {
    forking.delete(source);
  }
}
