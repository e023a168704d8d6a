import type { IncomingMessage } from 'node:http';
import { PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { WebSocket } from 'ws';
import type { ClientOptions } from 'ws';
import {
  BATCH,
  CLOSE_PROBLEM,
  META,
  SUBPROTOCOL,
  TAKEN_OVER,
  WATCH,
} from '../../transport/extensions.js';
import type { ClientHello } from '../../transport/extensions.js';
import type { Message, Params } from '../../transport/json-rpc.js';
import { Peer } from '../../transport/peer.js';
import type { Page } from '../acp/page.js';
import { SERVICE_RESTART } from '../acp/socket.js';
import { subprotocolsOf } from '../http/token.js';
import { targetOf } from './peers.js';
import type { Peers, Reachable } from './peers.js';
import { conversationMoved, ownerUnreachable } from './problems.js';
import { endToEnd, serverNameOf } from './proxy.js';

const OPEN_MS = 10_000;
const UNAUTHORIZED = 401;

export interface Visitor {
  readonly page: Page;
  /** The request that let the page in. The owner checks its credentials again. */
  readonly request: IncomingMessage;
  readonly agent: string;
}

function openSocket(
  peers: Peers,
  owner: Reachable,
  path: string,
  { request, agent }: Visitor,
): WebSocket {
  const query = new URL(`http://gateway${targetOf(request)}`).searchParams;
  query.set('agent', agent);
  const target = `${path}/acp?${query}`;
  const offered = subprotocolsOf(request);
  const own = Object.entries(endToEnd(request.headers)).filter(
    ([name]) => !/^(sec-websocket|content)-/.test(name),
  );
  return new WebSocket(owner.url + target, [...new Set([SUBPROTOCOL, ...offered])], {
    headers: { ...Object.fromEntries(own), ...peers.sign(owner, target, { visit: true }) },
    servername: serverNameOf(owner),
    handshakeTimeout: OPEN_MS,
    perMessageDeflate: false,
    maxPayload: 0,
    // An answer goes on through a promise, and the next message must not overtake it.
    allowSynchronousEvents: false,
  } as ClientOptions);
}

/** A page's socket to the gateway in whose agent process one of its conversations runs. */
export class Visit {
  /** Those of the conversation and its subagents, once the page holds it. */
  readonly sessionIds = new Set<unknown>();
  readonly #page: Page;
  readonly #socket: WebSocket;
  readonly #peer: Peer;
  readonly #opened: Promise<unknown>;
  #requests = 0;

  constructor(peers: Peers, owner: Reachable, path: string, visitor: Visitor, onClose: () => void) {
    const page = (this.#page = visitor.page);
    const socket = (this.#socket = openSocket(peers, owner, path, visitor));
    this.#peer = new Peer({
      send: (message) => socket.send(JSON.stringify(message)),
      request: ({ method, params, signal }) =>
        // If the page goes, the owner must hear only that, and ask the next page again.
        page.peer.request(method, params, signal).catch((error: unknown) => {
          if (page.closed) this.close();
          throw error;
        }),
      notification: (method, params) => {
        page.peer.notify(method, params);
        if (method !== TAKEN_OVER) return;
        this.sessionIds.clear();
        this.closeIfUnused();
      },
    });
    const unwatch = peers.watch(owner, () => socket.terminate());
    socket.on('message', (data) => this.#receive(String(data)));
    socket
      .on('error', () => {})
      .once('close', (code) => {
        unwatch();
        onClose();
        // On its return the page loads the conversation again, wherever that is then.
        if (this.sessionIds.size > 0) page.close(code === CLOSE_PROBLEM ? code : SERVICE_RESTART);
        this.#peer.close(conversationMoved());
      });
    this.#opened = new Promise((resolve, reject) => {
      socket.once('open', resolve).once('close', () => reject(ownerUnreachable()));
      socket.once('unexpected-response', (_, { statusCode }) => {
        // Its token has expired since it connected.
        if (statusCode === UNAUTHORIZED) page.close(SERVICE_RESTART);
        socket.terminate();
      });
    })
      .then(() => this.#peer.request('initialize', initializeParams(page.hello)))
      .then(() => (page.reportsReading ? this.#peer.request(WATCH, {}) : {}));
  }

  async request(method: string, params: Params, signal: AbortSignal): Promise<unknown> {
    this.#requests++;
    try {
      await this.#opened;
      return await this.#peer.request(method, params, signal);
    } finally {
      this.#requests--;
    }
  }

  notify(method: string, params: Params): void {
    this.#opened.then(
      () => this.#peer.notify(method, params),
      () => {},
    );
  }

  /** Closes the socket if the page does not hold the conversation, and no answer is due. */
  closeIfUnused(): void {
    if (this.#requests === 0 && this.sessionIds.size === 0) this.close();
  }

  close(): void {
    this.sessionIds.clear();
    this.#peer.close(conversationMoved());
    this.#socket.close();
  }

  #receive(text: string): void {
    const message = JSON.parse(text) as Message;
    const { method, params } = message;
    if (method === BATCH) this.#passOn(text, (params as { messages: Message[] }).messages);
    else if (method === 'session/update') this.#passOn(text, [message]);
    else this.#peer.receive({ message });
    const congestion = this.#page.congestion();
    if (!congestion || this.#socket.isPaused) return;
    this.#socket.pause();
    void congestion.then(() => this.#socket.resume());
  }

  /** The owner has already held these updates for a batch, so they go on at once. */
  #passOn(text: string, updates: readonly Message[]): void {
    for (const { params } of updates) {
      const { sessionId, update } = Object(params) as Params;
      const { sessionUpdate, sessionId: subagent } = Object(update) as Params;
      if (this.sessionIds.has(sessionId) && sessionUpdate === 'subagent_update')
        this.sessionIds.add(subagent);
    }
    this.#page.send(text);
  }
}

/** The page's own gateway cuts long messages into parts. */
function initializeParams(hello: ClientHello | undefined): Params {
  const _meta = hello && { [META]: { ...hello, parts: false } };
  return { protocolVersion: PROTOCOL_VERSION, _meta };
}
