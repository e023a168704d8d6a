import { isRecord } from '../../transport/checks.js';
import { checkMessage, parseMessage, type Received } from '../../transport/json-rpc.js';
import { parseJson } from '../../transport/json.js';
import { ProblemError } from '../../transport/problem.js';
import { tooLarge } from '../problems.js';

/** How a page writes a frame with a message, so that the message is found without parsing it. */
const MESSAGE_FRAME = /^\{"channel":(\d{1,15}),"message":/;

export type Frame =
  | { type: 'heartbeat'; parts: boolean }
  | { type: 'open'; channel: number; server: string }
  | { type: 'message'; channel: number; received: Received | undefined }
  | { type: 'close'; channel: number }
  /** The reason fits in a WebSocket close frame. */
  | { type: 'invalid'; reason: string };

/** Reads what a page sent. A message beyond the limits is kept as far as it takes to refuse it. */
export function parseFrame(data: Buffer, maxBytes: number): Frame {
  const text = data.toString();
  try {
    if (data.length > maxBytes) throw tooLarge(maxBytes);
    const frame = parseJson(text);
    if (!isRecord(frame)) throw new SyntaxError();
    const { channel, open, close, message, parts } = frame;
    if (typeof channel !== 'number') return { type: 'heartbeat', parts: parts === true };
    if (typeof open === 'string') return { type: 'open', channel, server: open };
    if (close) return { type: 'close', channel };
    const received = checkMessage(message);
    return { type: 'message', channel, received: received && { ...received, length: text.length } };
  } catch (error) {
    if (!(error instanceof ProblemError)) {
      return { type: 'invalid', reason: 'A frame is not a JSON object.' };
    }
    const [head, channel] = MESSAGE_FRAME.exec(text) ?? [];
    const received = head ? parseMessage(text.slice(head.length, -1), error) : undefined;
    return received?.message.id === undefined && received?.message.method === undefined
      ? { type: 'invalid', reason: error.problem.message }
      : { type: 'message', channel: Number(channel), received };
  }
}
