// The sidecar as an MCP client: for a server of the page, and for one of the gateway.
import assert from 'node:assert/strict';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { WebSocket } from 'ws';
import { followSignIn } from '../../fixtures/mcp/oauth.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';
import { rig } from '../../unit/mcp/rig.js';
import { listen, required, runSuite, VERSIONS } from './harness/official.js';

const CLIENT = fileURLToPath(new URL('harness/client.js', import.meta.url));
/** The suite expects this id wherever it offers client ID metadata documents. It is never fetched. */
const CLIENT_METADATA_URL = 'https://conformance-test.local/client-metadata.json';
/** Outside the required sets, and run all the same. */
const ALSO = ['json-schema-2020-12-preservation'];

const PLACES = {
  page: async (_, source) => ({
    source,
    redirectUri: 'http://localhost/callback',
    finish: ({ callback }, run) => run({ action: 'finish', query: callback.search }),
  }),
  async gateway(cleanup, config) {
    const { url, acpUrl, token, close } = await startGateway({ mcpServers: { suite: config } });
    cleanup.after(close);
    const protocols = ['acp', `bearer.${Buffer.from(token).toString('base64url')}`];
    return {
      source: 'relay',
      options: { WebSocket, relay: async () => ({ url: `${acpUrl}/mcp`, protocols }) },
      redirectUri: `${url}/oauth/callback`,
      finish: ({ callback, cookie }) => fetch(callback, { headers: { cookie } }),
    };
  },
};

/** What an agent would do: list everything, and use it. */
async function useServer(page, { scenario, context }) {
  const ask = (method, params) => page.ask('suite', method, params);
  if (scenario.startsWith('auth/')) return page.call('suite', 'test-tool');
  const { tools } = await ask('tools/list');
  const schema = tools.find(({ name }) => name === 'json_schema_2020_12_tool')?.inputSchema;
  const calls = schema
    ? [{ name: 'json_schema_echo', arguments: { schema } }]
    : (context.toolCalls ?? tools.map(({ name }) => ({ name, arguments: { a: 2, b: 3 } })));
  for (const call of calls) await ask('tools/call', call).catch(() => undefined);
  for (const { uri } of (await ask('resources/list')).resources)
    await ask('resources/read', { uri });
  for (const { name } of (await ask('prompts/list')).prompts) await ask('prompts/get', { name });
}

/** Plays one scenario, as a user who agrees to every sign-in and gives up on one that fails. */
async function play(place, job) {
  const cleanups = [];
  const cleanup = { after: (task) => cleanups.unshift(task) };
  const { client_id: clientId, client_secret: clientSecret } = job.context;
  const oauth = { clientId, clientSecret, clientMetadataUrl: CLIENT_METADATA_URL };
  const { source, options, redirectUri, finish } = await place(cleanup, { url: job.url, oauth });
  const run = (command) => page.sidecar.signIn('suite', command);

  async function signIn() {
    const { url } = await run({ action: 'begin', redirectUri });
    await finish(await followSignIn(url), run);
    if ((await run({ action: 'status' })).status.problem) throw new Error('Not signed in');
  }
  let [waiting, status] = [false, 'connecting'];
  const onEvent = ({ server }) => {
    if (!server) return;
    if (server.signIn?.waiting && !waiting) {
      signIn().catch(() => run({ action: 'dismiss' }).catch(() => undefined));
    }
    [waiting, status] = [server.signIn?.waiting, server.status];
  };
  const elicit = async () => ({ action: 'accept', content: {} });
  const page = rig(cleanup, { ...options, onEvent, elicit });
  try {
    await page.sidecar.setServers({ suite: source });
    await until(() => status !== 'connecting', 'the handshake', 120_000);
    await useServer(page, job);
  } finally {
    for (const task of cleanups) await task();
  }
}

for (const [name, place] of Object.entries(PLACES)) {
  for (const version of VERSIONS) {
    test(`a server of the ${name}, in MCP ${version}`, async (t) => {
      const scenarios = [...required(version, 'client'), ...ALSO];
      // The suite starts them all at once, and one of them measures time.
      const inTurn = pLimit(1);
      const harness = await listen(t, async (request, response) => {
        const job = await json(request);
        if (scenarios.includes(job.scenario)) {
          await inTurn(() => play(place, job)).catch(({ message }) =>
            t.diagnostic(`${job.scenario}: ${message}`),
          );
        }
        response.end();
      });
      const command = `"${process.execPath}" "${CLIENT}" ${harness}`;
      const faults = await runSuite('client', version, [
        '--command',
        command,
        '--timeout',
        '240000',
      ]);
      for (const scenario of scenarios) {
        await t.test(scenario, () => assert.deepEqual(faults.get(scenario), []));
      }
    });
  }
}
