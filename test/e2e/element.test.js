// What only a real page shows of <acp-session>: reloads, tabs, keys, policies, layout and downloads.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { after, before, test } from 'node:test';
import { chatOf } from '../support/chat.js';
import { launchChrome } from '../support/chrome.js';
import { startGateway } from '../support/gateway.js';
import { until } from '../support/until.js';

const AXE = readFileSync('node_modules/axe-core/axe.min.js', 'utf8');
const data = mkdtempSync(join(tmpdir(), 'acp-element-'));
const files = new Map();
const site = createServer(({ url }, response) => {
  const { body = '', headers } = files.get(url) ?? {};
  response.writeHead(body ? 200 : 404, { 'content-type': 'text/html; charset=utf-8', ...headers });
  response.end(body);
});
let browser, gateway, origin, script, tag;

before(async () => {
  await once(site.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${site.address().port}`;
  const node = (file) => ({ command: process.execPath, args: [resolve(`dist/demo/${file}.js`)] });
  const demo = { ...node('agent'), env: { DEMO_AGENT_FAST: '1', DEMO_AGENT_DATA: data } };
  [browser, gateway] = await Promise.all([
    launchChrome(),
    startGateway({
      agents: { demo, twin: { ...demo, title: 'Twin' }, broken: { command: join(data, 'none') } },
      mcpServers: { board: node('board') },
      origins: [origin],
    }),
  ]);
  script = `<script type="module" src="${gateway.url}/acp-elements/acp-elements.js"></script>`;
  tag = (more = '', inside = '') =>
    `<acp-session id="chat" src="${gateway.acpUrl}" token="${gateway.token}" ${more}>${inside}</acp-session>`;
});

after(async () => {
  await browser.close();
  await gateway.close();
  site.close();
  rmSync(data, { recursive: true, force: true });
});

function serve(body, headers) {
  const path = `/${files.size}`;
  files.set(path, { body, headers });
  return origin + path;
}

async function visit(t, html, { headers, prepare } = {}) {
  const context = await browser.newContext({ viewport: { width: 900, height: 1000 } });
  t.after(() => context.close());
  const page = await context.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  t.after(() => assert.deepEqual(errors, []));
  await prepare?.(page);
  await page.goto(serve(`<!doctype html><html lang="en"><title>Test</title>${html}`, headers));
  return chatOf(page);
}

async function answered(chat, text) {
  await chat.part('agent-message').getByText(text, { exact: true }).waitFor();
  await chat.status('ready');
}

async function assertAccessible(page) {
  await page.evaluate(AXE);
  const found = await page.evaluate(async () => {
    const { violations } = await window.axe.run('acp-session, acp-devtools', { iframes: false });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  });
  assert.deepEqual(found, []);
}

test('a reload, a dropped socket, another tab and a crash lose nothing', async (t) => {
  let online = true;
  const sockets = [];
  const prepare = (page) =>
    page.routeWebSocket(/\/acp\?/, (socket) =>
      online ? sockets.push(socket, socket.connectToServer()) : socket.close(),
    );
  const chat = await visit(t, script + tag('persist="local"'), { prepare });
  await chat.send('/terminal');
  await chat.option('allow_once').waitFor();
  await chat.input.fill('my draft');
  await chat.page.reload();
  await chat.status('running');
  assert.equal(await chat.input.inputValue(), 'my draft');
  await chat.option('allow_once').click();
  await chat.status('ready');

  online = false;
  await Promise.all(sockets.splice(0).map((socket) => socket.close()));
  await chat.part('reconnecting').waitFor();
  await chat.send('/echo while away');
  await chat.part('queued').waitFor();
  await assertAccessible(chat.page);
  online = true;
  await answered(chat, 'while away');

  const other = chatOf(await chat.page.context().newPage());
  await other.page.goto(chat.page.url());
  await other.shows('while away');
  await chat.page.bringToFront();
  await chat.page.getByRole('button', { name: 'Use it here' }).click();
  await other.status('error');
  await chat.status('ready');

  await chat.send('/crash');
  await chat.status('error');
  await assertAccessible(chat.page);
  await chat.page.getByRole('button', { name: 'Restart the agent' }).click();
  await chat.status('ready');
  assert.equal(await chat.input.inputValue(), '/crash');
  await chat.send('/echo back');
  await answered(chat, 'back');
  const prompts = ['/terminal', '/echo while away', '/crash', '/echo back'];
  assert.deepEqual(await chat.messages('user'), prompts);
});

test('the agent picker has a way back from a broken agent, and a reload keeps the choice', async (t) => {
  const chat = await visit(t, script + tag());
  const picker = chat.page.getByRole('combobox', { name: 'Agent' });
  await chat.status('ready');
  await chat.input.fill('/echo from the twin');
  await picker.selectOption('broken');
  await chat.status('error');
  await picker.selectOption('twin');
  await chat.status('ready');
  await chat.input.press('Enter');
  await answered(chat, 'from the twin');
  await chat.page.reload();
  await chat.shows('from the twin');
  assert.equal(await picker.inputValue(), 'twin');
});

test('it is a good guest on a strict page that loads it twice', async (t) => {
  const policy = `default-src 'self' ${gateway.url} ${gateway.acpUrl} ${gateway.acpUrl}/mcp; worker-src blob:; require-trusted-types-for 'script'`;
  const css = serve(
    'acp-session:not(:defined) { display: block; height: 600px; visibility: hidden }',
    {
      'content-type': 'text/css',
    },
  );
  const requests = [];
  const prepare = async (page) => {
    page.on('request', (request) => requests.push(request.url()));
    await page.addInitScript(() => {
      const seen = (window.seen = []);
      for (const type of ['keydown', 'keypress', 'keyup', 'securitypolicyviolation']) {
        document.addEventListener(type, ({ sample, key }) => seen.push(sample ?? key));
      }
      new PerformanceObserver((list) => {
        seen.push(...list.getEntries().map(({ value }) => `shift of ${value}`));
      }).observe({ type: 'layout-shift', buffered: true });
    });
  };
  const twice = script + script.replace('.js"', '.js?again"');
  const starter = '<button slot="starters">Hello</button>';
  const html = `<link rel="stylesheet" href="${css}">${twice}${tag('', starter)}<p>Below</p>`;
  const chat = await visit(t, html, { headers: { 'content-security-policy': policy }, prepare });
  await chat.status('ready');
  await chat.part('apps-button').waitFor();
  assert.deepEqual(await chat.page.evaluate(() => window.seen.splice(0)), []);

  await chat.input.pressSequentially('/echo s\n');
  await answered(chat, 's');
  await chat.send('/diff');
  await chat.option('reject_once').click();
  await chat.status('ready');
  const seen = await chat.page.evaluate(() => window.seen);
  assert.deepEqual(
    seen.filter((item) => !item.startsWith('shift')),
    [],
  );
  const ours = [origin, gateway.url, 'blob:'];
  assert.deepEqual(
    requests.filter((url) => !ours.some((start) => url.startsWith(start))),
    [],
  );
});

test('an App opens from the composer though another product has its tag', async (t) => {
  const theirs = `<script>customElements.define('mcp-app-view', class extends HTMLElement {})</script>`;
  const chat = await visit(t, theirs + script + tag());
  await chat.part('apps-button').click();
  await assertAccessible(chat.page);
  await chat.part('apps').getByRole('button').click();
  const app = chat.session.locator('iframe').contentFrame().locator('iframe').contentFrame();
  await app.getByRole('button', { name: 'Add node' }).waitFor();
  await chat.part('new').click();
  await chat.part('empty').waitFor();
  assert.equal(await chat.session.locator('iframe').count(), 0);
});

test('devtools show the traffic and save a recording, which plays and gives way to the agent', async (t) => {
  const chat = await visit(t, `${script}<acp-devtools for="chat"></acp-devtools>${tag()}`);
  const { page } = chat;
  const row = (text) => page.locator('acp-devtools [part=row]').filter({ hasText: text }).first();
  const open = (channel) => page.locator(`[data-channel=${channel}]`).click();
  await chat.send('/draw A -> B');
  await (await chat.app()).getByRole('button', { name: 'Build this' }).waitFor();
  await chat.send('/terminal');
  await chat.option('allow_once').click();
  await chat.status('ready');
  await page.getByRole('searchbox', { name: 'Filter' }).fill('A -> B');
  await row('session/prompt').click();
  await row('"text": "/draw A -> B"').waitFor();
  await page.getByRole('searchbox', { name: 'Filter' }).clear();
  await assertAccessible(page);
  for (const [channel, text] of [
    ['mcp', 'board · draw_diagram'],
    ['app', 'ui/initialize'],
    ['audit', 'allowed · user'],
  ]) {
    await open(channel);
    await row(text).waitFor();
  }
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Record' }).click();
  const recording = serve(readFileSync(await (await download).path(), 'utf8'));

  const replay = await visit(t, script + tag(`replay="${recording}"`));
  const press = (name) => replay.page.getByRole('button', { name, exact: true }).click();
  const position = () => replay.page.getByRole('progressbar').evaluate(({ value }) => value);
  await replay.part('header').filter({ hasText: 'Recording' }).waitFor();
  await (await replay.app()).getByRole('button', { name: 'Build this' }).waitFor();
  // In the page, so that the recording cannot run to its end between the two clicks.
  await replay.session.evaluate(async (element) => {
    const control = (name) => element.shadowRoot.querySelector(`[aria-label=${name}]`);
    const { client } = element.session;
    control('Restart').click();
    do await new Promise((resolve) => setTimeout(resolve));
    while (!element.session || element.session.client === client || !control('Pause'));
    control('Pause').click();
  });
  await replay.views.waitFor({ state: 'detached' });
  await assertAccessible(replay.page);
  const paused = await position();
  await press('Step');
  await until(async () => (await position()) > paused);
  await press('Try it live');
  await replay.send('/echo live now');
  await answered(replay, 'live now');
  assert.deepEqual(await replay.messages('user'), ['/echo live now']);

  const damaged = serve('{');
  const refused = await visit(t, script + tag(`replay="${damaged}"`));
  await refused.part('problem').filter({ hasText: damaged }).waitFor();
});
