import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { isRecord } from '../../../transport/checks.js';
import { ownMeta, TURN } from '../../../transport/extensions.js';
import type { RecordMeta } from '../../../transport/extensions.js';
import { readLines } from '../../lines.js';
import { TimeSlicer } from '../../time-slices.js';
import { journalFailed } from '../problems.js';
import { toRecord } from '../records.js';
import type { JournalRecord } from '../types.js';
import { parseJson, readText, statOf } from './disk.js';

const MAX_SEQ = 2 ** 40;
/** A search reads a file up to this size at once. A stream costs several times as much. */
const SMALL_BYTES = 256 * 1024;

const turn = z.object({ promptId: z.string() });
const Turn = z.discriminatedUnion('phase', [
  turn.extend({ phase: z.literal('start'), prompt: z.array(z.object({ type: z.string() })) }),
  turn.extend({ phase: z.literal('end') }),
  turn.extend({
    phase: z.literal('failed'),
    problem: z.object({ code: z.string(), message: z.string(), remedy: z.string() }),
  }),
]);

function parseRecord(line: string): JournalRecord | undefined {
  const message = parseJson(line);
  if (!isRecord(message) || message.jsonrpc !== '2.0' || 'id' in message) return undefined;
  const { method, params } = message;
  if (!isRecord(params) || typeof params.sessionId !== 'string') return undefined;
  const seq = ownMeta<RecordMeta>(params)?.seq;
  if (seq === undefined || !Number.isInteger(seq) || seq > MAX_SEQ) return undefined;
  if (method !== 'session/update' && method !== TURN) return undefined;
  if (method === TURN && !Turn.safeParse(params).success) return undefined;
  return { seq, method, params, line };
}

export function damageNotice(seq: number, sessionId: string, description: string): JournalRecord {
  const title = 'Part of this conversation could not be read';
  const update = { sessionUpdate: 'notice', severity: 'warning', title, description };
  return toRecord(seq, 'session/update', { sessionId, update });
}

/**
 * The records of a file, with rising numbers that are the same at each reading. A notice takes
 * the first number of each stretch that is missing. A record whose number does not rise, as when
 * two gateways of version 0.1 wrote one file, is given the next.
 */
export async function* readRecords(path: string, sessionId: string): AsyncGenerator<JournalRecord> {
  const slicer = new TimeSlicer();
  let seq = 0;
  let endsInDamage = false;
  const notice = (): JournalRecord =>
    damageNotice(seq + 1, sessionId, 'Its stored history is damaged here. The rest is shown.');
  try {
    for await (const text of readLines(createReadStream(path))) {
      await slicer.step();
      const line = text.trim();
      if (!line) continue;
      const record = parseRecord(line);
      endsInDamage = !record;
      if (!record) continue;
      if (record.seq > seq + 1) yield notice();
      seq = Math.max(seq + 1, record.seq);
      yield seq === record.seq ? record : toRecord(seq, record.method, record.params);
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw journalFailed(error);
  }
  if (endsInDamage) yield notice();
}

/** Most of a file is tool output, which is not parsed. */
function messagesIn(line: string): JournalRecord[] {
  const isWanted = line.includes('"agent_message_chunk"') || line.includes('"prompt"');
  const record = isWanted ? parseRecord(line.trim()) : undefined;
  return record ? [record] : [];
}

/** Only the records that may hold a prompt or a reply. */
export async function* readMessages(path: string): AsyncGenerator<JournalRecord> {
  try {
    if ((statOf(path)?.size ?? 0) <= SMALL_BYTES) {
      yield* readText(path)?.split('\n').flatMap(messagesIn) ?? [];
    } else for await (const line of readLines(createReadStream(path))) yield* messagesIn(line);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw journalFailed(error);
  }
}
