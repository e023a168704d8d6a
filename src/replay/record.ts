import type { AppCall, AppHost } from '../apps/types.js';
import type { Session } from '../session/types.js';
import { FORMAT, FORMAT_VERSION, type RecordedServer, type Recording } from './format.js';
import { redact } from './redact.js';
import { toSteps } from './steps.js';

async function recordServers(apps: AppHost, calls: readonly AppCall[]): Promise<RecordedServer[]> {
  const names = [...new Set(calls.map(({ server }) => server))];
  const exchanges = names.length > 0 ? await apps.sidecar.exchanges() : [];
  return Promise.all(
    names.map(async (name) => {
      const own = calls.filter(({ server }) => server === name);
      const listed = apps.getSnapshot().servers.find((server) => server.name === name)?.tools ?? [];
      const tools = [...listed, ...own.map(({ tool }) => tool)];
      const uris = [...new Set(own.map(({ resourceUri }) => resourceUri))];
      // A resource that is broken now is broken in the replay too.
      const templates = await Promise.allSettled(
        uris.map(async (uri) => ({ uri, ...(await apps.sidecar.template(name, uri)) })),
      );
      return {
        name,
        tools: [...new Map(tools.map((tool) => [tool.name, tool])).values()],
        templates: templates.flatMap((read) => (read.status === 'fulfilled' ? read.value : [])),
        exchanges: exchanges
          .filter(({ callId }) => own.some(({ id }) => id === callId))
          .map(({ method, params, result }) => ({ method, params, result })),
      };
    }),
  );
}

/**
 * The conversation so far, with its Apps' resources and the calls that they made, as JSON for
 * `<acp-session replay>`. Tokens, headers and the working folder's path are left out.
 */
export async function record({
  session,
  apps,
}: {
  session: Session;
  apps?: AppHost;
}): Promise<Recording> {
  const state = session.getSnapshot();
  const { agent, audit } = session.client.getSnapshot();
  const calls = (apps?.getSnapshot().calls ?? []).filter(
    ({ sessionId, result }) => sessionId === session.id && result,
  );
  const recording: Recording = {
    format: FORMAT,
    version: FORMAT_VERSION,
    agent: agent?.title ?? agent?.name,
    title: state.title,
    steps: toSteps({ state, planHistory: session.planHistory, audit, apps: calls }),
    servers: apps ? await recordServers(apps, calls) : [],
  };
  return redact(recording, state.cwd, [...session.client.secrets(), ...(apps?.secrets() ?? [])]);
}
