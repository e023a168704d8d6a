import { MAX_VALUES } from '../../transport/json.js';

const [LF, CR, QUOTE, BACKSLASH, BRACKET, BRACE, COMMA] = new TextEncoder().encode('\n\r"\\[{,');

/**
 * Fails a body, or one event of an event stream, as soon as it is beyond a limit. The SDK's
 * transports buffer and parse without one. `refuse` gets the limit in words.
 */
export function limitBody(
  response: Response,
  maxBytes: number,
  refuse: (limit: string) => Error,
): Response {
  if (!response.body || [204, 205, 304].includes(response.status)) return response;
  const type = response.headers.get('content-type') ?? '';
  const events = response.ok && /^\s*text\/event-stream\s*(;|$)/i.test(type);
  let [size, containers, commas, previous] = [0, 0, 0, 0];
  let [inString, escaped] = [false, false];

  function count(byte: number): void {
    size++;
    if (byte === LF || byte === CR) {
      const blankLine = previous === LF || (previous === CR && byte === CR);
      if (events && blankLine) size = containers = commas = 0;
      inString = escaped = false;
    } else if (escaped) escaped = false;
    else if (byte === QUOTE) inString = !inString;
    else if (inString) escaped = byte === BACKSLASH;
    else if (byte === BRACKET || byte === BRACE) containers++;
    else if (byte === COMMA) commas++;
    previous = byte;
  }

  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      for (let index = 0; index < chunk.length; index++) {
        count(chunk[index]!);
        if (size > maxBytes) throw refuse(`${maxBytes} bytes`);
        if (Math.max(containers, commas) > MAX_VALUES) throw refuse(`${MAX_VALUES} values`);
      }
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
}
