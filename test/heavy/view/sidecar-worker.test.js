// Where the sidecar's engine runs under each kind of page, and that it works the same there.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { after, before, test } from 'node:test';
import { serveHttp } from '../../fixtures/mcp/http.js';
import { CHART, HTML } from '../../fixtures/mcp/servers.js';
import { launchChrome } from '../../support/chrome.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

let browser, gateway, site, origin, old, modern;

before(async () => {
  site = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, origin);
    if (pathname === '/worker.js') {
      response.setHeader('content-type', 'text/javascript');
      return response.end(readFileSync('dist/cdn/sidecar-worker.js'));
    }
    if (pathname !== '/') return response.writeHead(404).end();
    response.setHeader('content-type', 'text/html');
    response.setHeader('content-security-policy', searchParams.get('csp'));
    response.end('<!doctype html><title>Page</title>');
  });
  await once(site.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${site.address().port}`;
  [browser, old, modern] = await Promise.all([launchChrome(), serveHttp(1), serveHttp(2)]);
  gateway = await startGateway({ origins: [origin], mcpServers: { relayed: { url: old.url } } });
});

after(() => Promise.all([browser, gateway, site, old, modern].map((each) => each?.close())));

/** Runs in the page. The script comes from the gateway's origin, which is not the page's. */
async function useSidecar({ url, acpUrl, token, workerUrl, servers, uri }) {
  const { createAppHost, createClient } = await import(`${url}/acp-elements/session.js`);
  const inPage = {
    connect(transport) {
      const tools = [{ name: 'chart', _meta: { ui: { resourceUri: uri } } }];
      const answers = {
        initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} } },
        'tools/list': { tools },
        'tools/call': { content: [{ type: 'text', text: 'Chart of Oslo' }] },
      };
      transport.onmessage = ({ id, method }) =>
        id && transport.send({ jsonrpc: '2.0', id, result: answers[method] ?? {} });
      return transport.start();
    },
  };
  const host = createAppHost({ client: createClient({ url: acpUrl, token }), workerUrl });
  window.closeHost = () => host.close();
  const { sidecar } = host;
  const all = { ...servers, inPage, relayed: 'relay' };
  await sidecar.setServers(all);
  const call = { name: 'chart', arguments: { city: 'Oslo' } };
  const results = Object.keys(all).map((name) => sidecar.appRequest(name, 'tools/call', call));
  const texts = (await Promise.all(results)).map(({ content }) => content[0].text);
  return { texts, html: (await sidecar.template('relayed', uri)).html };
}

const TYPES = "require-trusted-types-for 'script'";
const CASES = [
  ['no policy', {}, 'blob:'],
  ['Trusted Types', { csp: `${TYPES}; trusted-types acp-elements-worker` }, 'blob:'],
  ['Trusted Types that do not list our policy', { csp: `${TYPES}; trusted-types 'none'` }],
  ['no Workers allowed', { csp: "worker-src 'none'" }],
  ['worker-url', { csp: `worker-src 'self'; ${TYPES}`, workerUrl: '/worker.js' }, '/worker.js'],
  ['a worker-url that is wrong', { workerUrl: '/missing.js' }],
];

for (const [title, { csp = 'img-src *', workerUrl }, worker] of CASES) {
  test(`with ${title}, the engine runs ${worker ? 'in a Worker' : 'in the page'}`, async (t) => {
    const page = await browser.newPage();
    t.after(() => page.close());
    const errors = [];
    page.on('pageerror', (error) => errors.push(error));
    await page.goto(`${origin}/?${new URLSearchParams({ csp })}`);
    const { url, acpUrl, token } = gateway;
    const servers = { old: { url: old.url }, modern: { url: modern.url } };
    const given = { url, acpUrl, token, workerUrl, servers, uri: CHART };

    const seen = await page.evaluate(useSidecar, given);
    assert.deepEqual(seen, { texts: Array(4).fill('Chart of Oslo'), html: HTML });
    const running = () => page.workers().map((each) => each.url().includes(worker));
    await until(() => String(running()) === (worker ? 'true' : ''), 'the expected Workers');

    const sessions = old.sessions.size;
    await page.evaluate(() => window.closeHost());
    await until(() => page.workers().length === 0 && old.sessions.size < sessions);
    assert.deepEqual(errors, []);
  });
}
