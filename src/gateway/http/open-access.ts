// What re-authentication and `disconnect` do to an ACP socket, a relay socket and an HTTP response.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { WebSocket } from 'ws';
import { CLOSE_PROBLEM } from '../../transport/extensions.js';
import type { Address } from '../acp/connection.js';
import { keyOf } from '../acp/connections.js';
import type { Services } from '../acp/services.js';
import type { Page } from '../acp/page.js';
import { closeSocket } from '../acp/socket.js';
import type { User } from '../core.js';
import type { Access } from '../operator/access-checks.js';
import { signedOut } from '../operator/problems.js';
import { toAddress } from './address.js';

/** Unlike `CLOSE_PROBLEM`, it makes the client reconnect. */
const CLOSE_EXPIRED = 4001;
/** How long a turn goes on for a page that has not come back with other credentials. */
const RETURN_MS = 10_000;
/** How long an event stream has to say why its run has ended. */
const LAST_EVENT_MS = 250;

interface OpenSocket {
  readonly socket: WebSocket;
  readonly request: IncomingMessage;
  readonly address: Address;
}

/** Throws if the user may no longer use the agent. */
function renew({ connections }: Services, address: Address, user: User): void {
  if (address.agent) toAddress(user, address.agent.name, address.id);
  const connection = connections.find(address);
  if (connection) connection.enforcer.user = user;
}

export function acpAccess(
  { request, address }: OpenSocket,
  page: Page,
  services: Services,
): Access {
  const { connections, settings } = services;
  return {
    request,
    user: address.user,
    connection: keyOf(address),
    renewed: (user) => renew(services, address, user),
    expired() {
      page.close(CLOSE_EXPIRED);
      const enforcer = connections.find(address)?.enforcer;
      const user = enforcer?.user;
      const endUnlessBack = (): void => {
        const connection = connections.find(address);
        const same = connection?.enforcer === enforcer && enforcer?.user === user;
        if (same && !connection?.attended) void connections.end(address, signedOut());
      };
      setTimeout(endUnlessBack, Math.min(RETURN_MS, settings.limits.graceMs / 2)).unref();
    },
    end: (reason) => page.dismiss(reason),
  };
}

export function relayAccess({ socket, request, address }: OpenSocket, services: Services): Access {
  const close = (code: number): void => {
    // What it sent while it was paused must not be served.
    socket.removeAllListeners('message').resume();
    closeSocket(socket, code, 'signed-out');
  };
  return {
    request,
    user: address.user,
    relay: {
      connection: keyOf(address),
      pause: () => socket.pause(),
      resume: () => socket.resume(),
    },
    renewed: (user) => renew(services, address, user),
    expired: () => close(CLOSE_EXPIRED),
    end: () => close(CLOSE_PROBLEM),
  };
}

export function responseAccess(
  request: IncomingMessage,
  response: ServerResponse,
  user: User,
): Access {
  const cut = (): void => void (response.writableEnded || response.destroy());
  return { request, user, expired: cut, end: () => void setTimeout(cut, LAST_EVENT_MS).unref() };
}
