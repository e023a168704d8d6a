// The sidecar and the tunnel as an MCP server: a server must pass behind them as it does alone.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { required, runSuite, VERSIONS } from './harness/official.js';
import { behindProxy } from './harness/proxy.js';
import { serveScenarios } from './harness/server.js';

const WAYS = {
  alone: (_, url) => url,
  'behind the proxy, as a server of the page': (t, url) => behindProxy(t, url, 'page'),
  'behind the proxy, as a server of the gateway': (t, url) => behindProxy(t, url, 'gateway'),
};

for (const version of VERSIONS) {
  for (const [way, reach] of Object.entries(WAYS)) {
    test(`a server of MCP ${version}, ${way}`, async (t) => {
      const url = await reach(t, await serveScenarios(t, version));
      const faults = await runSuite('server', version, ['--url', url]);
      for (const scenario of required(version, 'server')) {
        await t.test(scenario, () => assert.deepEqual(faults.get(scenario), []));
      }
    });
  }
}
