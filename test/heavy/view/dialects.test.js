/* global openai */
import { createUIResource } from '@mcp-ui/server';
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { appIn, inFrame } from '../../fixtures/view/frames.js';
import { listen, mount, useChromePage } from '../../fixtures/view/harness.js';
import { until } from '../../support/until.js';

const browser = useChromePage();
const URI = 'ui://test/puppet';
const text = (words) => ({ type: 'text', text: words });
const show = (options) =>
  mount(browser.page, { place: 'transcript', input: { city: 'Oslo' }, wait: false, ...options });

/** Buttons that post MCP-UI's messages, and a list of what comes back. */
const CONTROLS = `<meta charset="utf-8"><p>Café</p><script>
  heard = [];
  addEventListener('message', ({ data }) => data.type && heard.push(data));
  post = (type, payload) => parent.postMessage({ type, payload, messageId: type }, '*');
  post('ui-lifecycle-iframe-ready');
</script>
<button onclick="post('tool', { toolName: 'echo', params: { n: 1 } })">Tool</button>
<button onclick="post('prompt', { prompt: 'Book it' })">Prompt</button>
<button onclick="post('link', { url: 'https://example.com/' })">Link</button>
<button onclick="post('ui-size-change', { height: 234 })">Size</button>`;

const rawHtml = (more) =>
  createUIResource({
    uri: URI,
    content: { type: 'rawHtml', htmlString: CONTROLS },
    encoding: 'text',
    ...more,
  });
const withType = (block, mimeType) => ({ ...block, resource: { ...block.resource, mimeType } });
const embedding = (...content) => ({ tool: { _meta: {} }, content });

async function workControls(view, frame, { linksAndSizes = true } = {}) {
  await view.status('ready');
  await view.inPage((f) => {
    f.chat.appMessages = 'send';
    f.box.addEventListener('mcp-app-open-link', (event) => event.preventDefault());
  });
  await frame.getByText('Café').waitFor();
  const press = (name) => frame.getByRole('button', { name }).press('Enter');
  await press('Tool');
  const answered = () => window.heard.find(({ payload }) => payload?.response?.structuredContent);
  const { payload } = await until(() => inFrame(frame, answered));
  assert.deepEqual(payload.response.structuredContent, { input: { n: 1 } });
  await press('Prompt');
  assert.deepEqual(await view.untilPage((f) => f.prompts[1]), [text('Book it')]);
  assert.deepEqual(await view.inPage((f) => f.calls), ['show', 'echo']);
  if (!linksAndSizes) return;
  await press('Link');
  await view.untilPage((f) => f.events.some(({ url }) => url === 'https://example.com/'));
  await press('Size');
  await view.untilPage((f) => f.part('frame').offsetHeight === 234);
}

describe('MCP-UI', () => {
  it('works with its adapter for MCP Apps', async () => {
    const { resource } = rawHtml({ adapters: { mcpApps: { enabled: true } } });
    await workControls(await show({ resource }), appIn(browser.page));
  });

  it('works with its adapter for ChatGPT', async () => {
    const { resource } = rawHtml({ adapters: { appsSdk: { enabled: true } } });
    const view = await show({ resource, tool: { _meta: { 'openai/outputTemplate': URI } } });
    // That adapter passes neither on.
    await workControls(view, appIn(browser.page), { linksAndSizes: false });
  });

  it('works as HTML embedded in a result, of which the agent sees nothing', async () => {
    const uiMetadata = { 'initial-render-data': { seat: 12 } };
    const view = await show(
      embedding(withType(rawHtml({ encoding: 'blob', uiMetadata }), 'text/html')),
    );
    const frame = appIn(browser.page);
    await workControls(view, frame);
    const data = await inFrame(frame, () =>
      window.heard.findLast(({ type }) => /render-data/.test(type)),
    );
    assert.equal(data.payload.renderData.seat, 12);
    const { content } = await view.inPage((f) => f.result);
    assert.deepEqual(content, [text('{"input":{"city":"Oslo"}}')]);
  });

  it('works as a page at a URL, unless the page forbids that frame', async (t) => {
    const site = await listen((_, response) =>
      response.setHeader('content-type', 'text/html').end(CONTROLS),
    );
    t.after(site.close);
    const page = rawHtml({ content: { type: 'externalUrl', iframeUrl: `${site.origin}/a?b` } });
    const view = await show(embedding(page));
    await workControls(view, appIn(browser.page).locator('iframe').contentFrame());

    const listed = withType(page, 'text/uri-list');
    listed.resource.text = `# The page\r\n${site.origin}/a\r\n`;
    const appSandbox = { csp: { frameDomains: [] } };
    const refused = await show({ ...embedding(listed), place: 'alone', view: { appSandbox } });
    await refused.untilPage((f) => f.events.at(-1)?.code === 'app-page-blocked');
  });

  it('is held to the conversation’s policy and the tools’ visibility', async () => {
    const policy = [{ source: 'app', name: 'slow', decision: 'deny' }];
    const view = await show({ ...embedding(rawHtml()), session: { policy } });
    const frame = appIn(browser.page);
    await view.status('ready');
    await inFrame(frame, () =>
      ['slow', 'model-only'].forEach((toolName) => window.post('tool', { toolName })),
    );
    const errors = () => window.heard.flatMap(({ payload }) => payload?.error ?? []);
    await until(async () => (await inFrame(frame, errors)).length === 2);
    assert.deepEqual(await view.inPage((f) => f.calls), ['show']);
  });

  it('says so on its own while its tool hangs', async () => {
    const properties = { arguments: { hold: true }, appSandbox: { limits: { silenceMs: 100 } } };
    const view = await show({ ...embedding(rawHtml()), place: 'alone', view: properties });
    await view.status('error');
    await view.untilPage((f) => f.release && (f.release(), true));
    await view.status('ready');
  });

  it('shows each resource of a result, and says why one cannot run', async () => {
    const remoteDom = withType(rawHtml({ uri: 'ui://b' }), 'application/vnd.mcp-ui.remote-dom');
    const view = await show(embedding(text('Two'), rawHtml(), remoteDom));
    await view.untilPage(
      (f) =>
        f
          .views()
          .map(({ status }) => status)
          .sort()
          .join() === 'error,ready',
    );
    assert.deepEqual((await view.untilPage((f) => f.result)).content, [text('Two')]);
  });
});

describe('a ChatGPT widget', () => {
  const widget = (_meta) => ({
    tool: { _meta: { 'openai/outputTemplate': URI } },
    resource: {
      mimeType: 'text/html+skybridge',
      text: `<p style="height: 99px; margin: 0">Widget</p><body style="margin: 0"><script>
        atStart = JSON.parse(JSON.stringify(openai));
        changes = [];
        addEventListener('openai:set_globals', ({ detail }) => changes.push(detail.globals));
      </script>`,
      _meta,
    },
    session: { appMessages: 'send' },
  });

  it('has its call from its first script on, and can do all that it can in ChatGPT', async () => {
    const { origin } = browser.site;
    const view = await show(widget({ 'openai/widgetCSP': { resource_domains: [origin] } }));
    const inApp = (fn, argument) => inFrame(appIn(browser.page), fn, argument);
    await view.status('ready');
    const atStart = await inApp(() => window.atStart);
    assert.deepEqual(atStart.toolInput, { city: 'Oslo' });
    assert.deepEqual(atStart.toolOutput, { input: { city: 'Oslo' } });
    assert.equal(atStart.toolResponseMetadata.secret, 7);
    assert.deepEqual([atStart.theme, atStart.widgetState], ['light', null]);
    await view.untilPage((f) => f.part('frame').offsetHeight === 99);

    const loads = (src) =>
      new Promise((resolve) => {
        const outcomes = { onload: () => resolve(true), onerror: () => resolve(false) };
        document.head.append(Object.assign(document.createElement('script'), { src }, outcomes));
      });
    assert.equal(
      await inApp(loads, `${origin}/cdn/session.js`.replace('127.0.0.1', 'localhost')),
      false,
    );
    assert.equal(await inApp(loads, `${origin}/cdn/session.js`), true);

    const called = await inApp(() => openai.callTool('echo', { n: 2 }));
    assert.deepEqual(called.structuredContent, { input: { n: 2 } });
    await inApp(() => openai.setWidgetState({ modelContent: 'Seat 4', privateContent: 'zoom' }));
    await inApp(() => openai.sendFollowUpMessage({ prompt: 'Book it' }));
    const prompt = JSON.stringify(await view.untilPage((f) => f.prompts[1]));
    assert.match(prompt, /Book it/);
    assert.match(prompt, /Seat 4/);
    assert.doesNotMatch(prompt, /zoom/);

    const granted = await inApp(() => openai.requestDisplayMode({ mode: 'fullscreen' }));
    assert.deepEqual(granted, { mode: 'fullscreen' });
    await until(() => inApp(() => window.changes.some((c) => c.displayMode === 'fullscreen')));

    await inApp(() => void openai.requestClose());
    await view.press('Reopen');
    await view.status('ready');
    assert.equal((await inApp(() => window.atStart)).widgetState.privateContent, 'zoom');
  });

  it('starts without the output of a slow tool, and is told of it', async () => {
    const view = await show({ ...widget(), input: { hold: true } });
    const inApp = (fn) => inFrame(appIn(browser.page), fn);
    await view.status('ready');
    assert.equal(await inApp(() => openai.toolOutput), null);
    await view.inPage((f) => f.release());
    const change = await until(() => inApp(() => window.changes.find((c) => c.toolOutput)));
    assert.deepEqual(change.toolOutput, { input: { hold: true } });
  });
});
