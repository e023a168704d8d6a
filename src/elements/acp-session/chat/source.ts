import { createAppHost } from '../../../apps/host.js';
import type { AppHost } from '../../../apps/types.js';
import type { Player } from '../../../replay/player.js';
import { createClient } from '../../../session/client.js';
import type { Client } from '../../../session/types.js';
import { ProblemError } from '../../../transport/problem.js';
import type { Shell } from '../shell.js';

/** Where a chat's conversations come from: an endpoint, the page's client, or a recording. */
export interface Source {
  readonly client: Client;
  readonly apps: AppHost;
  readonly player?: Player;
  /** The client is the page's, and outlives the chat. */
  readonly borrowed?: boolean;
  close(): void;
}

/** A client offers one set of servers, so elements that share a client share its App host. */
const shared = new WeakMap<Client, { apps: AppHost; users: number }>();

export async function openSource(shell: Shell): Promise<Source> {
  const { replay, client, src } = shell.element;
  if (replay && shell.replaying) return recorded(shell, replay);
  if (client) return borrowed(shell, client);
  if (src) return remote(shell, src);
  throw new ProblemError({
    code: 'no-source',
    message: 'The chat has no agent to talk to.',
    remedy: 'Set the src attribute to an ACP endpoint, or give the element a client or a replay.',
  });
}

function storageScope({ element }: Shell, scope: string): string | undefined {
  return ['tab', 'local'].includes(element.persist ?? 'tab') ? scope : undefined;
}

function remote(shell: Shell, url: string): Source {
  const { element, memory, choices } = shell;
  const agent = (choices.agent ??= memory.record.agent ?? '');
  const same = agent === (memory.record.agent ?? '');
  const client = createClient({
    url,
    agent: element.agent || agent || undefined,
    connectionId: same ? memory.record.connectionId : undefined,
    token: () => (typeof element.token === 'function' ? element.token() : (element.token ?? '')),
  });
  // Stored now, so that a reload during a slow start finds the process that is starting.
  if (same) memory.save({ connectionId: client.connectionId });
  const { workerUrl } = element;
  const apps = createAppHost({ client, workerUrl, storage: storageScope(shell, url) });
  const close = (): void => {
    client.close();
    apps.close();
  };
  return { client, apps, close };
}

function borrowed(shell: Shell, client: Client): Source {
  if (typeof client.attend !== 'function') {
    throw new ProblemError({
      code: 'bad-client',
      message: 'The client property does not hold a client.',
      remedy: 'Make one with createClient from acp-elements/session.',
    });
  }
  const { workerUrl } = shell.element;
  const host = shared.get(client) ?? {
    apps: createAppHost({ client, workerUrl, storage: storageScope(shell, 'client') }),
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

async function recorded({ element, choices }: Shell, url: string): Promise<Source> {
  const { loadReplay } = await import('../../../replay/player.js');
  const player = (choices.player = choices.player?.restarted() ?? (await loadReplay(url)));
  const { client, servers } = player;
  const apps = createAppHost({ client, servers, workerUrl: element.workerUrl });
  const close = (): void => {
    player.close();
    apps.close();
  };
  return { client, apps, player, close };
}
