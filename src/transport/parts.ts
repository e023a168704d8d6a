// A browser shows nothing of a WebSocket message until it is whole, so on a slow link a long one
// looks like a dead network. The gateway sends it in parts to a client that asks for that.
import { PART } from './extensions.js';

export interface Part {
  /** A piece of a message's JSON. An empty one says that the gateway is receiving. */
  text: string;
  last?: boolean;
}

export const partMessage = (params: Part): string =>
  JSON.stringify({ jsonrpc: '2.0', method: PART, params });

/** Joins the parts of one socket. */
export class PartJoiner {
  #text = '';

  /** Returns any other message as it is, the whole one at its last part, and undefined before. */
  take<Message>(message: Message): Message | undefined {
    const { method, params } = Object(message) as { method?: string; params: Part };
    if (method !== PART) return message;
    const text = this.#text + params.text;
    this.#text = params.last ? '' : text;
    return params.last ? (JSON.parse(text) as Message) : undefined;
  }
}
