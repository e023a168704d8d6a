import { createAppHost } from '../../apps/host.js';
import type { AppHost } from '../../apps/types.js';
import type { Player } from '../../replay/player.js';
import { createClient } from '../../session/client.js';
import type { Client } from '../../session/types.js';
import type { EarlySocket } from '../../transport/early-socket.js';
import { ProblemError } from '../../transport/problem.js';
import type { Owner } from '../owner.js';
import { socketOptions } from '../socket-options.js';
import { GuestVisit } from './guest-visit.js';

/** Where conversations come from: an endpoint, the page's client, or a recording. */
export interface Source {
  readonly client: Client;
  readonly apps: AppHost;
  readonly player?: Player;
  readonly guest?: GuestVisit;
  /** The client is the page's, and outlives the connection. */
  readonly borrowed?: boolean;
  close(): void;
}

/** A client offers one set of servers, so stores that share a client share its App host. */
const shared = new WeakMap<Client, { apps: AppHost; users: number }>();

export async function openSource(owner: Owner, early?: EarlySocket): Promise<Source> {
  const { replay, client, src } = owner.options;
  if (replay && owner.replaying) return recorded(owner, replay);
  if (client) return borrowed(owner, client);
  if (src) return remote(owner, src, early);
  throw new ProblemError({
    code: 'no-source',
    message: 'The chat has no agent to talk to.',
    remedy: 'Set the src attribute to an ACP endpoint, or give the element a client or a replay.',
  });
}

function remote(owner: Owner, url: string, early?: EarlySocket): Source {
  const { options } = owner;
  const guest = new GuestVisit(owner, url);
  const client = createClient({ ...socketOptions(owner, url, early?.connectionId), guest, early });
  const { workerUrl, WebSocket, storage } = options;
  const apps = createAppHost({ client, workerUrl, WebSocket, storage: storage && url });
  const close = (): void => {
    client.close();
    early?.close();
    guest.close();
    apps.close();
  };
  return { client, apps, guest, close };
}

function borrowed(owner: Owner, client: Client): Source {
  if (typeof client.attend !== 'function') {
    throw new ProblemError({
      code: 'bad-client',
      message: 'The client property does not hold a client.',
      remedy: 'Make one with createClient from acp-elements/session.',
    });
  }
  const { workerUrl, storage } = owner.options;
  const host = shared.get(client) ?? {
    apps: createAppHost({ client, workerUrl, storage: storage && 'client' }),
    users: 0,
  };
  shared.set(client, host);
  host.users++;
  const close = (): void => {
    if (--host.users > 0) return;
    shared.delete(client);
    host.apps.close();
  };
  return { client, apps: host.apps, borrowed: true, close };
}

async function recorded({ options, choices }: Owner, url: string): Promise<Source> {
  const { loadReplay } = await import('../../replay/player.js');
  const player = (choices.player = choices.player?.restarted() ?? (await loadReplay(url)));
  const { client, servers } = player;
  const apps = createAppHost({ client, servers, workerUrl: options.workerUrl });
  const close = (): void => {
    player.close();
    apps.close();
  };
  return { client, apps, player, close };
}
