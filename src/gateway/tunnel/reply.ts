import type { ServerResponse } from 'node:http';
import type { Json } from '../../mcp/protocol.js';

/** HTTP clients give up on a response that stays silent, Node's after five minutes. */
const HEARTBEAT_MS = 15_000;

/** The response to one HTTP request: plain JSON if the answer is all there is, else an event stream. */
export class Reply {
  readonly #response: ServerResponse;
  readonly #controller = new AbortController();
  /** Aborts when the request is dropped or cancelled before its answer. */
  readonly signal = this.#controller.signal;
  #over = false;

  constructor(response: ServerResponse) {
    this.#response = response;
    const heartbeat = setInterval(() => this.#write(':\n\n'), HEARTBEAT_MS);
    response.on('close', () => {
      clearInterval(heartbeat);
      this.cancel();
    });
  }

  header(name: string, value: string): void {
    if (!this.#response.headersSent) this.#response.setHeader(name, value);
  }

  /** Starts the stream before there is anything to send. */
  open(): void {
    this.#write(':\n\n');
  }

  send(message: Json): void {
    this.#write(`event: message\ndata: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`);
  }

  readonly notify = (method: string, params?: Json): void => this.send({ method, params });

  end(message?: Json, status = message ? 200 : 202): void {
    if (this.#over) return;
    const response = this.#response;
    if (response.headersSent) {
      if (message) this.send(message);
      response.end();
    } else {
      response.statusCode = status;
      if (message) response.setHeader('content-type', 'application/json');
      response.end(message && JSON.stringify({ jsonrpc: '2.0', ...message }));
    }
    this.#over = true;
  }

  refuse(status: number, code: number, message: string): void {
    this.end({ id: null, error: { code, message } }, status);
  }

  /** Ends it with no answer, as MCP wants for a cancelled request. */
  cancel(): void {
    if (this.#over) return;
    this.open();
    this.end();
    this.#controller.abort();
  }

  #write(text: string): void {
    if (this.#over) return;
    if (!this.#response.headersSent) {
      const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' };
      this.#response.writeHead(200, headers);
    }
    this.#response.write(text);
  }
}
