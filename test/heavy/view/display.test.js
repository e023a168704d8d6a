/* global app, got, axe */
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { clear, listen, mount, useChromePage } from '../../fixtures/view/harness.js';
import { bundle } from '../../support/bundle.js';
import { until } from '../../support/until.js';

const browser = useChromePage();
const show = (options) => mount(browser.page, options);
const mode = (view, wanted) =>
  view.untilPage((f, name) => f.view.getAttribute('display-mode') === name, wanted);

describe('the resource', () => {
  it('is found by either key, the nested one first', async () => {
    const uri = 'ui://test/puppet';
    for (const _meta of [
      { 'ui/resourceUri': uri },
      { 'ui/resourceUri': 'ui://test/other', ui: { resourceUri: uri } },
    ]) {
      const view = await show({ tool: { _meta } });
      const { structuredContent } = await view.untilApp(() => got('tool-result')[0]);
      assert.deepEqual(structuredContent, { input: {} });
    }
  });

  it('has the CSP of the read item, else that of the list entry', async () => {
    const listedMeta = { csp: { connectDomains: ['https://list.example'] } };
    const meta = { csp: { connectDomains: ['https://read.example'] } };
    for (const options of [{ listedMeta }, { listedMeta, meta }]) {
      const view = await show(options);
      assert.deepEqual(
        await view.inApp(() => app.getHostCapabilities().sandbox.csp.connectDomains),
        (options.meta ?? listedMeta).csp.connectDomains,
      );
    }
  });

  it('gives way to the text result and the reason if it is missing or not an App', async () => {
    for (const [options, reason] of [
      [{ missing: true }, /No such resource/],
      [{ mimeType: 'text/plain' }, /text\/plain/],
    ]) {
      const view = await show({ ...options, wait: 'error' });
      await view.untilPage((f) => f.text('problem').includes('show <b>ran</b>'));
      assert.match(await view.inPage((f) => f.text('problem')), reason);
    }
  });
});

describe('the size', () => {
  /** The frame's height, once it has held for twenty of the App's frames. */
  const settled = (view) =>
    view.untilApp(async () => {
      const height = innerHeight;
      for (let frame = 0; frame < 20; frame++) await new Promise(requestAnimationFrame);
      return innerHeight === height && height;
    });

  it('follows the content, and settles where the content follows the frame', async () => {
    for (const [style, least, most] of [
      ['html, body { height: 100% }', 150, 150],
      ['body { min-height: 100vh; padding: 16px }', 320, 450],
    ]) {
      const view = await show({ body: `<style>${style}</style><div style="height:150px"></div>` });
      await view.untilApp(() => innerHeight !== 320);
      const height = await settled(view);
      assert.ok(height >= least && height <= most, `${style}: ${height}`);
      await clear(browser.page);
    }
  });
});

describe('display modes', () => {
  const all = { availableDisplayModes: ['inline', 'fullscreen', 'pip'] };

  it('are limited to those declared, and the border to those who want it', async () => {
    const meta = { availableDisplayModes: ['inline', 'pip'], prefersBorder: false };
    const view = await show({ meta });
    assert.equal(await view.inPage((f) => getComputedStyle(f.part('stage')).borderWidth), '0px');
    const request = (wanted) =>
      view.inApp((name) => app.requestDisplayMode({ mode: name }), wanted);
    assert.deepEqual(await request('fullscreen'), { mode: 'inline' });
    assert.deepEqual(await request('pip'), { mode: 'pip' });
    await view.untilApp(() => app.getHostContext().displayMode === 'pip');
  });

  it('start as the App prefers, but an App cannot take back what the user has left', async () => {
    const view = await show({ meta: { ...all, preferredDisplayMode: 'fullscreen' } });
    assert.equal(await view.inApp(() => app.getHostContext().displayMode), 'fullscreen');
    await browser.page.keyboard.press('Escape');
    await mode(view, 'inline');
    const again = () => app.requestDisplayMode({ mode: 'fullscreen' });
    assert.deepEqual(await view.inApp(again), { mode: 'inline' });
    await view.clickInApp(again);
    await mode(view, 'fullscreen');
    await view.clickInApp();
    await browser.page.keyboard.press('Escape');
    await mode(view, 'inline');
  });

  it('give picture-in-picture to one App at a time', async () => {
    const [first, second] = [await show({ meta: all }), await show({ meta: all })];
    await first.press('Picture-in-picture');
    await second.inApp(() => app.requestDisplayMode({ mode: 'pip' }));
    await mode(first, 'inline');
    assert.equal(await second.inPage((f) => f.view.displayMode), 'pip');
  });

  it('pass axe in each state and scheme', async () => {
    const path = createRequire(import.meta.url).resolve('axe-core/axe.min.js');
    await browser.page.addScriptTag({ path });
    await show({ missing: true, wait: 'error' });
    const view = await show({ meta: all });
    await view.inApp(() => void app.openLink({ url: 'https://a.example' }));
    await view.untilPage((f) => f.part('confirm'));
    for (const [name, scheme] of [
      ['inline', 'light'],
      ['pip', 'dark'],
      ['fullscreen', 'light'],
    ]) {
      await view.inPage((_, value) => (document.documentElement.style.colorScheme = value), scheme);
      await view.inApp((wanted) => app.requestDisplayMode({ mode: wanted }), name);
      await view.untilApp((theme) => app.getHostContext().theme === theme, scheme);
      const found = await view.inPage(() =>
        axe.run('mcp-app-view', { iframes: false, resultTypes: ['violations'] }),
      );
      assert.deepEqual(
        found.violations.map(({ id }) => id),
        [],
        name,
      );
    }
  });
});

describe('a view on its own', () => {
  it('shows an ext-apps 1.x App from an HTTP server on another origin', async (t) => {
    const script = await bundle(
      fileURLToPath(new URL('../../fixtures/view/older-app.js', import.meta.url)),
    );
    const [uri, mimeType] = ['ui://older', 'text/html;profile=mcp-app'];
    const upstream = await listen(async (request, response) => {
      for (const name of ['origin', 'headers'])
        response.setHeader(`access-control-allow-${name}`, '*');
      if (request.method !== 'POST')
        return response.writeHead(request.method === 'OPTIONS' ? 204 : 405).end();
      const server = new McpServer({ name: 'older', version: '1.0.0' });
      server.registerTool('show', { _meta: { ui: { resourceUri: uri } } }, () => ({
        content: [{ type: 'text', text: 'over HTTP' }],
      }));
      server.registerResource('app', uri, { mimeType }, () => ({
        contents: [{ uri, mimeType, text: `<script type="module">${script}</script>` }],
      }));
      const transport = new StreamableHTTPServerTransport({});
      await server.connect(transport);
      await transport.handleRequest(request, response);
    });
    t.after(upstream.close);
    const view = await show({ view: { server: `${upstream.origin}/mcp` }, wait: false });
    assert.equal((await view.untilPage((f) => f.events[0])).data, 'over HTTP');
  });

  it('runs the tool again for new arguments only, after the old App’s teardown', async () => {
    const view = await show({ view: { arguments: { a: 1, b: 2 } } });
    await view.inPage((f) => {
      f.view.setAttribute('arguments', '{ "b": 2, "a": 1 }');
      return f.view.updateComplete;
    });
    await view.inApp(() => {
      app.onteardown = () => app.callServerTool({ name: 'echo' }).then(() => ({}));
    });
    await view.inPage((f) => void (f.view.arguments = { a: 3 }));
    await view.untilPage((f) => f.lives === 2);
    assert.deepEqual(await view.untilApp(() => got('tool-input')[0]), { arguments: { a: 3 } });
    await view.untilApp(() => got('tool-result')[0]);
    assert.deepEqual(await view.inPage((f) => f.calls), ['show', 'echo', 'show']);
  });

  it('says what is wrong with its input, and recovers', async () => {
    const view = await show({ view: { arguments: '{a}' }, wait: 'error' });
    const says = (text) => view.untilPage((f, part) => f.text('problem')?.includes(part), text);
    const set = (changes) => view.inPage((f, all) => void Object.assign(f.view, all), changes);
    await says('not a JSON object');
    await set({ arguments: {}, tool: 'unheard-of' });
    await says('unheard-of');
    await set({ tool: 'show', for: 'nobody' });
    await says('"nobody"');
    await set({ for: null });
    await view.status('ready');

    const url = `${browser.site.origin}/no-server`;
    const dead = await show({ view: { server: url }, wait: 'error' });
    assert.ok((await dead.inPage((f) => f.text('problem'))).includes(url));
  });

  it('starts only near the viewport, stays alive out of it, and leaves nothing behind', async () => {
    const { page } = browser;
    await until(() => page.workers().length === 0, 'earlier Workers to end');
    const view = await show({ boxStyle: 'padding-top: 5000px', wait: 'idle' });
    await view.inPage(() => new Promise((resolve) => setTimeout(resolve, 200)));
    assert.deepEqual(await view.inPage((f) => [f.calls, f.part('frame')]), [[], null]);
    await view.inPage((f) => f.view.scrollIntoView());
    await view.status('ready');
    await view.inPage(() => scrollTo(0, 0));
    await view.inApp(() => void app.callServerTool({ name: 'slow' }));
    await view.untilPage((f) => f.calls.includes('slow'));

    await view.inPage((f) => f.view.remove());
    await view.untilPage((f) => f.calls.includes('aborted'));
    await until(() => page.workers().length === 0 && page.frames().length === 1, 'a clean page');
  });
});
