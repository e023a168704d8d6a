import type { ServerResponse } from 'node:http';
import type { Json } from '../../mcp/protocol.js';
import { sendJson } from '../http/respond.js';
import { EventStream, type StreamLimits } from '../http/sse.js';

/** The response to one HTTP request: plain JSON if the answer is all there is, else an event stream. */
export class Reply {
  readonly #response: ServerResponse;
  readonly #stream: EventStream;
  readonly #controller = new AbortController();
  /** Aborts when the request is dropped or cancelled before its answer. */
  readonly signal = this.#controller.signal;

  constructor(response: ServerResponse, limits: StreamLimits) {
    this.#response = response;
    this.#stream = new EventStream(response, limits);
    this.#stream.signal.addEventListener('abort', () => this.cancel());
  }

  header(name: string, value: string): void {
    if (!this.#response.headersSent) this.#response.setHeader(name, value);
  }

  /** Starts the stream before there is anything to send. */
  open(): void {
    this.#stream.open();
  }

  send(message: Json): void {
    this.#stream.send(JSON.stringify({ jsonrpc: '2.0', ...message }), { event: 'message' });
  }

  readonly notify = (method: string, params?: Json): void => this.send({ method, params });

  end(message?: Json, status = message ? 200 : 202): void {
    const response = this.#response;
    if (response.writableEnded) return;
    if (response.headersSent) {
      if (message) this.send(message);
      this.#stream.end();
    } else if (message) sendJson(response, { jsonrpc: '2.0', ...message }, status);
    else response.writeHead(status).end();
  }

  refuse(status: number, code: number, message: string): void {
    this.end({ id: null, error: { code, message } }, status);
  }

  /** Ends it with no answer, as MCP wants for a cancelled request. */
  cancel(): void {
    if (this.#response.writableEnded) return;
    this.open();
    this.end();
    this.#controller.abort();
  }
}
