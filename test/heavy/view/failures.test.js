/* global app, got */
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { listen, mount, useChromePage } from '../../fixtures/view/harness.js';
import { bundle } from '../../support/bundle.js';

const browser = useChromePage();
const show = (options) => mount(browser.page, options);
const errors = (view) => view.inPage((f) => f.events.flatMap(({ code }) => code ?? []));
const says = (view, part, words) =>
  view.untilPage((f, [name, text]) => f.text(name)?.includes(text), [part, words]);

/** An HTTP server with the puppet App, which drops every connection while `down`. */
async function startServer(id) {
  const script = await bundle(
    fileURLToPath(new URL('../../fixtures/view/puppet.js', import.meta.url)),
  );
  const [uri, mimeType] = ['ui://puppet', 'text/html;profile=mcp-app'];
  const text = `<script>puppetOptions=${JSON.stringify({ id })};${script}</script>`;
  const upstream = await listen(async (request, response) => {
    if (upstream.down) return request.socket.destroy();
    for (const name of ['origin', 'headers'])
      response.setHeader(`access-control-allow-${name}`, '*');
    if (request.method !== 'POST')
      return response.writeHead(request.method === 'OPTIONS' ? 204 : 405).end();
    const server = new McpServer({ name: 'puppet', version: '1.0.0' });
    server.registerTool('show', { _meta: { ui: { resourceUri: uri } } }, () => ({ content: [] }));
    server.registerResource('app', uri, { mimeType }, () => ({
      contents: [{ uri, mimeType, text }],
    }));
    const transport = new StreamableHTTPServerTransport({});
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  return upstream;
}

describe('a view on its own', () => {
  it('names the server and the reason when its tool fails, and tries again', async () => {
    const view = await show({ view: { arguments: { fail: true } }, wait: 'error' });
    await says(view, 'problem', '“in-page” failed: No such <i>city</i>');
    await view.untilPage((f) => f.lives > 0);
    assert.equal((await view.untilApp(() => got('tool-result')[0])).isError, true);
    await view.inPage((f) => void (f.mended = true));
    await view.press('Try again');
    await view.status('ready');
    assert.deepEqual(await view.inPage((f) => f.calls), ['show', 'show']);
    assert.deepEqual(await errors(view), ['tool-failed']);
  });

  it('says that its tool is silent, until it answers', async () => {
    const appSandbox = { limits: { silenceMs: 50 } };
    const view = await show({ view: { arguments: { hold: true }, appSandbox }, wait: 'error' });
    await says(view, 'problem', '“in-page” has sent no answer');
    await view.untilPage((f) => f.calls.length === 1);
    await view.press('Try again');
    await view.untilPage((f) => f.calls.length === 3 && f.events.length === 2);
    assert.deepEqual(await view.inPage((f) => f.calls.toSorted()), ['aborted', 'show', 'show']);
    await view.inPage((f) => f.release());
    await view.status('ready');
    assert.deepEqual(await errors(view), ['tool-silent', 'tool-silent']);
  });

  it('says that it has lost its server, and reconnects under the running App', async (t) => {
    const upstream = await startServer('lost');
    t.after(upstream.close);
    const view = await show({ id: 'lost', view: { server: `${upstream.origin}/mcp` } });
    await view.untilApp(() => got('tool-result')[0]);
    upstream.down = true;
    const call = () => view.inApp(() => app.callServerTool({ name: 'show' }));
    await assert.rejects(call());
    await says(view, 'problem', `“${upstream.origin}/mcp” cannot be reached`);
    assert.deepEqual(await errors(view), ['server-unreachable']);
    await view.press('Try again');
    upstream.down = false;
    await view.status('ready');
    assert.deepEqual((await call()).content, []);
    assert.equal(await view.inPage((f) => f.lives), 1);
  });
});

describe('the user is told', () => {
  it('of a link, a call, a message or a saved state that was refused', async () => {
    const view = await show({
      place: 'canvas',
      body: '<a href="ftp://files.example/a">Files</a>',
      session: {
        appMessages: 'off',
        policy: [{ source: 'app', decision: 'deny' }],
        appSandbox: { limits: { viewStateBytes: 10 } },
      },
    });
    for (const [act, words] of [
      [() => document.querySelector('a').click(), 'cannot open ftp://files.example/a: only http'],
      [() => app.callServerTool({ name: 'echo' }).catch(() => {}), '"echo" was denied'],
      [() => app.setViewState({ a: 'x'.repeat(20) }).catch(() => {}), 'Puppet was not saved'],
      [
        () => app.sendMessage({ role: 'user', content: [{ type: 'text', text: 'Hi' }] }),
        'was not sent. This page does not take messages',
      ],
    ]) {
      await view.inApp(act);
      await says(view, 'notice', words);
    }
  });

  it('that an App with no tool card has failed', async () => {
    const view = await show({ place: 'transcript', input: null, wait: false });
    await view.inPage(async (f) => {
      const { apps, session } = await f.chat[Symbol.for('acp-elements.context')].ready();
      await apps.launch({ server: 'test', tool: 'show', arguments: { fail: true } }, session);
    });
    await says(view, 'problem', 'No such <i>city</i>');
  });

  it('that the browser will not store an App’s work', async (t) => {
    const view = await show({ place: 'transcript', input: {}, session: { persist: 'tab' } });
    await view.inPage(() => {
      window.put = IDBObjectStore.prototype.put;
      IDBObjectStore.prototype.put = () => {
        throw new DOMException('Full', 'QuotaExceededError');
      };
    });
    t.after(() => browser.page.evaluate(() => void (IDBObjectStore.prototype.put = window.put)));
    await view.inApp(() => app.setViewState({ zoom: 2 }));
    await says(view, 'notice', 'was not saved. The storage is full');
  });

  it('that an App has started afresh, unless it has saved its state', async () => {
    const view = await show({ puppet: { reloads: true } });
    const afterReload = async (lives) => {
      await view.inApp(() => void setTimeout(() => location.reload()));
      await view.untilPage((f, n) => f.lives === n && f.view.status === 'ready', lives);
      return view.inPage((f) => f.text('toolbar'));
    };
    assert.equal(await view.inPage((f) => f.text('toolbar')), 'Puppet');
    assert.match(await afterReload(2), /Started afresh/);
    await view.inApp(() => app.setViewState({ zoom: 2 }));
    assert.equal(await afterReload(3), 'Puppet');
  });
});
