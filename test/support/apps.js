import { createAppHost } from '../../src/apps/host.ts';
import { createClient } from '../../src/session/client.ts';
import { createMockAgent } from '../../src/testing/mock-agent.ts';

/** A session whose mock agent has the given `servers` and `tools`, closed when the test `t` ends. */
export async function openWithApps(t, script, { policy, cwd = '/project', ...options }) {
  const client = createClient({ agent: createMockAgent(script), policy });
  const apps = createAppHost({ client, ...options });
  t.after(() => {
    apps.close();
    client.close();
  });
  return { client, apps, session: await client.newSession({ cwd }) };
}
