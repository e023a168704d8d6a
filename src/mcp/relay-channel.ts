// The relay socket carries one MCP connection for each channel. Both of its ends use this file.
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { ProblemError, type Problem } from '../transport/problem.js';

/** One text message of the socket. A frame with no channel is a heartbeat, which the gateway echoes. */
export interface RelayFrame {
  /** Chosen by the page, and never used twice. */
  channel?: number;
  /** Starts the channel, to the server of this name. */
  open?: string;
  message?: JSONRPCMessage;
  /** Ends the channel, from either side. */
  close?: true;
}

/** One end of a channel. */
export class RelayChannel implements Transport {
  onmessage?: Transport['onmessage'];
  onerror?: (error: Error) => void;
  onclose?: () => void;
  readonly #write: (frame: RelayFrame) => void;
  readonly #release: () => void;
  #ended = false;

  constructor(write: (frame: RelayFrame) => void, release: () => void) {
    this.#write = write;
    this.#release = release;
  }

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage): Promise<void> {
    if (!this.#ended) this.#write({ message });
  }

  async close(): Promise<void> {
    if (!this.#ended) this.#write({ close: true });
    this.end();
  }

  receive({ message, close }: RelayFrame): void {
    if (message) this.onmessage?.(message);
    if (close) this.end();
  }

  /** Ends this side alone. */
  end(problem?: Problem): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#release();
    if (problem) this.onerror?.(new ProblemError(problem));
    this.onclose?.();
  }
}
