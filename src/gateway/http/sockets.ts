import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import type { WebSocket } from 'ws';
import { CLOSE_PROBLEM, RELAY_PATH, SUBPROTOCOL } from '../../transport/extensions.js';
import { toProblem } from '../../transport/problem.js';
import { closeSocket, keepAlive, socketChannel } from '../acp/channel.js';
import type { Address } from '../acp/connection.js';
import { logFor } from '../acp/connections.js';
import { Endpoint } from '../acp/endpoint.js';
import type { Services } from '../acp/endpoint.js';
import { locate, toAddress } from './address.js';
import type { Door } from './door.js';
import { refuseUpgrade } from './respond.js';

export const ACP_PATH = '/acp';
export const SOCKET_PATHS = [ACP_PATH, ACP_PATH + RELAY_PATH];
const SERVICE_RESTART = 1012;
const MAX_CLOSE_REASON = 123;

/** The two WebSocket routes. */
export class Sockets {
  readonly #services: Services;
  readonly #door: Door;
  readonly #server: WebSocketServer;

  constructor(services: Services, door: Door) {
    this.#services = services;
    this.#door = door;
    this.#server = new WebSocketServer({
      noServer: true,
      // Above the limit itself, so that most refusals can be an answer that names it.
      maxPayload: 2 * services.settings.limits.maxMessageBytes,
      handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
    });
  }

  upgrade(request: IncomingMessage, raw: Duplex, head: Buffer): boolean {
    const { path: mount, log } = this.#services.settings;
    const place = locate(request, mount);
    if (!place || !SOCKET_PATHS.includes(place.path)) return false;
    const { path, query } = place;
    const relay = path !== ACP_PATH;
    raw.on('error', () => raw.destroy());
    this.#door
      .admit(request)
      .then((user) => {
        const address = toAddress(user, query.get('agent'), query.get('connection'), relay);
        this.#server.handleUpgrade(request, raw, head, (socket) => {
          this.#serve(socket, raw as Socket, address, relay);
        });
      })
      .catch((error: unknown) => {
        const { code, message } = toProblem(error, 'internal-error', '');
        log.warn({ code, cause: message, from: request.socket.remoteAddress }, 'socket refused');
        refuseUpgrade(raw, error);
      });
    return true;
  }

  /** Closes every socket with a code that tells its client to keep trying. */
  close(): Promise<void> {
    for (const socket of this.#server.clients) closeSocket(socket, SERVICE_RESTART);
    return new Promise((resolve) => this.#server.close(() => resolve()));
  }

  #serve(socket: WebSocket, raw: Socket, address: Address, relay: boolean): void {
    const { settings, connections } = this.#services;
    const log = logFor(address, settings).child({ socket: relay ? 'relay' : 'acp' });
    log.info('socket opened');
    socket.on('error', ({ message }) => log.warn({ cause: message }, 'socket failed'));
    socket.once('close', (code) => log.info({ code }, 'socket closed'));
    keepAlive(socket, raw, settings.limits.heartbeatMs);
    if (!relay)
      return void new Endpoint(socketChannel(socket, settings.limits), address, this.#services);
    try {
      connections.claim(address).attachRelay(socket);
    } catch (error) {
      const { message } = toProblem(error, 'internal-error', '');
      closeSocket(
        socket,
        CLOSE_PROBLEM,
        message.replace(/[^ -~]/g, '?').slice(0, MAX_CLOSE_REASON),
      );
    }
  }
}
