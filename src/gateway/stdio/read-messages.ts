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

/**
 * The JSON-RPC messages of a stream of lines, read only as fast as they are taken. Whatever else
 * it holds goes to `noise`. Throws a `ProblemError` at a line above `maxBytes`.
 */
export async function* readMessages(
  input: Readable,
  maxBytes: number,
  noise: (text: string) => void,
): AsyncGenerator<Received> {
  const slicer = new TimeSlicer(SLICE_MESSAGES);
  for await (const line of readLines(input, maxBytes)) {
    const whole = parseMessage(line);
    // Most lines are one message. A refusal does not show that the rest of the line is JSON.
    for (const part of whole && !whole.refusal ? [whole] : split(line)) {
      if (typeof part === 'string') noise(part);
      else yield part;
      await slicer.step(typeof part === 'string' ? 0 : 1);
    }
  }
}

/** Finds messages among escape sequences, progress bars and other text that lacks a newline. */
function* split(line: string): Generator<Received | string> {
  const starts = /\{\s*"/g;
  let [taken, falseStarts] = [0, 0];
  for (let match; falseStarts < MAX_FALSE_STARTS && (match = starts.exec(line));) {
    const start = match.index;
    const text = line.slice(start, endOfObject(line, start));
    const received = parseMessage(text);
    if (!received) {
      falseStarts++;
      // A JSON log record may quote a message, which must not be taken for a real one.
      if (isJson(text)) starts.lastIndex = start + text.length;
      continue;
    }
    if (start > taken) yield line.slice(taken, start);
    yield received;
    starts.lastIndex = taken = start + text.length;
  }
  if (taken === 0 || taken < line.length) yield line.slice(taken);
}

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
