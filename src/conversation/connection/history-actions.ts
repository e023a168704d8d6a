// What the history does to a conversation that need not be on show. It loads on first use.
import { titleOf } from '../../session/history.js';
import type { Client, Session } from '../../session/types.js';
import { RENAME, STOP } from '../../transport/extensions.js';
import { ProblemError } from '../../transport/problem.js';
import type { Activity } from './activity.js';
import { toMarkdown } from './markdown.js';

interface Parts {
  readonly client: Client;
  readonly activity: Activity;
  stop(session: Session): void;
}

export async function stop(connection: Parts, sessionId: string, agent?: string): Promise<void> {
  const { client, activity } = connection;
  const isOurs = !agent || agent === client.getSnapshot().gateway?.agent;
  const session = isOurs ? activity.find(sessionId) : undefined;
  if (session) connection.stop(session);
  else if (client.getSnapshot().gateway?.history) await client.request(STOP, { sessionId, agent });
}

export async function rename({ client }: Parts, sessionId: string, title: string): Promise<void> {
  await client.connect();
  const { gateway, history } = client.getSnapshot();
  if (!gateway?.history) {
    throw new ProblemError({
      code: 'unsupported',
      message: 'This endpoint cannot rename conversations.',
      remedy: 'Connect through a current acp-elements gateway.',
    });
  }
  await client.request(RENAME, { sessionId, title });
  if (history) await client.listSessions({ refresh: true, search: history.search });
}

export async function exportMarkdown({ client, activity }: Parts, id: string): Promise<string> {
  const wasOpen = client.getSnapshot().sessions.some((open) => open.id === id);
  const session = await client.loadSession(id);
  const state = session.getSnapshot();
  // It stays open in the background while it is busy, since closing would stop its turn.
  if (!wasOpen) activity.keep(session);
  const { agent, history } = client.getSnapshot();
  const title = state.title ?? history?.sessions.find((one) => one.id === id)?.title;
  return toMarkdown(state, title ?? titleOf(state), agent?.title ?? agent?.name);
}
