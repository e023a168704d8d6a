import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { isRecord } from '../../../transport/checks.js';
import { ownMeta, TURN } from '../../../transport/extensions.js';
import type { RecordMeta } from '../../../transport/extensions.js';
import type { Text } from '../../heap.js';
import { readLines } from '../../lines.js';
import { TimeSlicer } from '../../time-slices.js';
import { journalFailed } from '../problems.js';
import { compact, toRecord } from '../records.js';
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

/** Null for a blank line, and undefined for a damaged one. */
function parseRecord(text: Text): JournalRecord | null | undefined {
  const line = String(text).trim();
  if (!line) return null;
  const message = parseJson(line);
  if (!isRecord(message) || message.jsonrpc !== '2.0' || 'id' in message) return undefined;
  const { method, params } = message;
  if (!isRecord(params) || typeof params.sessionId !== 'string') return undefined;
  const seq = ownMeta<RecordMeta>(params)?.seq;
  if (seq === undefined || !Number.isInteger(seq) || seq > MAX_SEQ) return undefined;
  if (method !== 'session/update' && method !== TURN) return undefined;
  if (method === TURN && !Turn.safeParse(params).success) return undefined;
  return compact({ seq, method, params, line });
}

const renumber = (record: JournalRecord, seq: number): JournalRecord =>
  seq === record.seq ? record : toRecord(seq, record.method, record.params);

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
    for await (const line of readLines(createReadStream(path))) {
      await slicer.step();
      const record = parseRecord(line);
      if (record === null) continue;
      endsInDamage = !record;
      if (!record) continue;
      if (record.seq > seq + 1) yield notice();
      seq = Math.max(seq + 1, record.seq);
      yield renumber(record, seq);
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw journalFailed(error);
  }
  if (endsInDamage) yield notice();
}

/** Most of a file is tool output, which is not parsed. */
function messagesIn(line: Text): JournalRecord[] {
  const isWanted = line.includes('"agent_message_chunk"') || line.includes('"prompt"');
  const record = isWanted ? parseRecord(line) : undefined;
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
