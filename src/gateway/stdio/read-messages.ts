import type { Readable } from 'node:stream';
import { parseMessage } from '../../transport/json-rpc.js';
import type { Received } from '../../transport/json-rpc.js';
import { scanBrackets } from '../../transport/json.js';
import { readLines } from '../lines.js';
import { TimeSlicer } from '../time-slices.js';

/** Storing and sending a message comes after its slice, and costs more than reading it. */
const SLICE_MESSAGES = 32;
/** Bounds the search of a line, which would otherwise be quadratic. */
const MAX_FALSE_STARTS = 16;

export interface MessageSink {
  /** The next message waits for the promise, if there is one. */
  message(received: Received): Promise<unknown> | void;
  /** Whatever is not a message. */
  noise(bytes: Buffer): void;
}

/**
 * Reads the JSON-RPC messages of a stream of lines, as fast as `sink` takes them. Rejects with a
 * `ProblemError` at a line above `maxBytes`.
 */
export async function readMessages(
  input: Readable,
  maxBytes: number,
  sink: MessageSink,
): Promise<void> {
  const slicer = new TimeSlicer(SLICE_MESSAGES);
  /** False for anything but one message. A refusal does not show that the rest of a line is JSON. */
  const offer = (bytes: Buffer, isWholeLine = false): Promise<unknown> | void | false => {
    const received = parseMessage(bytes.toString());
    return received && !(isWholeLine && received.refusal) ? sink.message(received) : false;
  };
  for await (const line of readLines(input, maxBytes)) {
    if ((await offer(line, true)) !== false) await slicer.step();
    else {
      for (const { bytes, isMessage } of split(line)) {
        await (isMessage ? offer(bytes) : sink.noise(bytes));
        await slicer.step(isMessage ? 1 : 0);
      }
    }
  }
}

/** Finds messages among escape sequences, progress bars and other text that lacks a newline. */
function* split(bytes: Buffer): Generator<{ bytes: Buffer; isMessage?: boolean }> {
  // Its indexes are those of the bytes, and Node keeps a long Latin-1 string outside the heap.
  const line = bytes.toString('latin1');
  const starts = /\{\s*"/g;
  let [taken, falseStarts] = [0, 0];
  for (let match; falseStarts < MAX_FALSE_STARTS && (match = starts.exec(line));) {
    const start = match.index;
    const text = line.slice(start, endOfObject(line, start));
    const end = start + text.length;
    if (!isMessage(text)) {
      falseStarts++;
      // A JSON log record may quote a message, which must not be taken for a real one.
      if (isJson(text)) starts.lastIndex = end;
      continue;
    }
    if (start > taken) yield { bytes: bytes.subarray(taken, start) };
    yield { bytes: bytes.subarray(start, end), isMessage: true };
    starts.lastIndex = taken = end;
  }
  if (taken === 0 || taken < line.length) yield { bytes: bytes.subarray(taken) };
}

const isMessage = (text: string): boolean => parseMessage(text) !== undefined;

/** The index after the brace that closes the one at `start`, or `start` if none does. */
function endOfObject(line: string, start: number): number {
  let end = start;
  scanBrackets(line, start, (index, depth, opens) => {
    if (depth === 1 && !opens) end = index + 1;
    return end > start;
  });
  return end;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
