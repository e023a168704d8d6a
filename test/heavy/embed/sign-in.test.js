// Signs in to an MCP server in a real browser, from a page of another origin than the gateway's.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';
import { serveCrm } from '../../fixtures/mcp/oauth.js';
import { chatOf, startEmbedSite } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { startGateway } from '../../support/gateway.js';

const AGENT = fileURLToPath(new URL('../../fixtures/mcp/reading-agent.js', import.meta.url));
let browser, site;

before(async () => ([browser, site] = await Promise.all([launchChrome(), startEmbedSite()])));
after(() => (site.close(), browser.close()));

async function gatewayFor(t, mcpServers) {
  const gateway = await startGateway({
    agents: { mock: { command: process.execPath, args: [AGENT] } },
    authenticate: (_, id) => ({ id }),
    origins: [site.origin],
    mcpServers,
  });
  t.after(gateway.close);
  return gateway;
}

async function visit(t, gateway, token) {
  const context = await browser.newContext();
  t.after(() => context.close());
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const received = [];
  page.on('websocket', (socket) =>
    socket.on('framereceived', ({ payload }) => received.push(payload)),
  );
  await page.goto(site.pageFor({ ...gateway, token }));
  const chat = chatOf(page);
  const card = page.getByRole('group', { name: 'Sign in to crm' });
  return {
    ...chat,
    card,
    received,
    async signIn(choice) {
      const opened = page.waitForEvent('popup');
      await card.getByRole('button', { name: 'Sign in' }).click();
      await (await opened).getByRole('link', { name: choice }).click({ noWaitAfter: true });
    },
  };
}

test('two users sign in to one server of the gateway, and each sees only their own data', async (t) => {
  const crm = await serveCrm(t, { isolated: true });
  const gateway = await gatewayFor(t, { crm: { url: crm.url } });
  const [ada, bob] = await Promise.all([visit(t, gateway, 'one'), visit(t, gateway, 'two')]);
  await Promise.all([ada.send('crm whoami'), bob.send('crm whoami')]);
  await ada.card.getByText('is waiting').waitFor();
  await ada.signIn('ada');
  await ada.shows('whoami: the deals of ada');
  await ada.card.waitFor({ state: 'detached' });

  await bob.card.getByText('is waiting').waitFor();
  assert.deepEqual(crm.calls, ['whoami']);
  await bob.signIn('bob');
  await bob.shows('whoami: the deals of bob');
  assert.doesNotMatch(await bob.part('transcript').innerText(), /ada/);

  await ada.part('sign-ins-button').click();
  await ada.page.getByRole('button', { name: 'Sign out of crm' }).click();
  await ada.part('sign-ins').getByText('Not signed in').waitFor();
  await ada.page.keyboard.press('Escape');
  await Promise.all([ada.send('crm whoami'), bob.send('crm whoami')]);
  await ada.card.getByRole('button', { name: 'Not now' }).click();
  await ada.shows('needs the user to sign in');
  await bob.shows(/(deals of bob.*){2}/s);

  const received = [...ada.received, ...bob.received].join();
  assert.ok(received.includes('deals of ada'));
  for (const secret of crm.secrets) assert.ok(!received.includes(secret));
});

test('a server of the page signs in from the page, and a reload keeps the sign-in', async (t) => {
  const crm = await serveCrm(t);
  const chat = await visit(t, await gatewayFor(t), 'one');
  const giveServers = () =>
    chat.session.evaluate((element, url) => (element.servers = { crm: { url } }), crm.url);
  await giveServers();
  await chat.signIn('deny');
  await chat.card.getByText('Access to “crm” was not allowed').waitFor();
  await chat.send('crm whoami');
  await chat.signIn('ada');
  await chat.shows('whoami: the deals of ada');

  await chat.page.reload();
  await giveServers();
  await chat.status('ready');
  await chat.send('crm whoami');
  await chat.shows(/(deals of ada.*){2}/s);
  assert.deepEqual(crm.grantTypes, ['authorization_code']);

  await chat.session.evaluate((element) => (element.token = 'two'));
  await chat.card.waitFor();
});

test('a view with no gateway signs in through the site’s own callback page', async (t) => {
  const crm = await serveCrm(t, { app: true, isolated: true });
  const files = sirv('dist/cdn', { dev: true });
  const server = createServer((request, response) =>
    files(request, response, () =>
      response.writeHead(200, { 'content-type': 'text/html' }).end(`<!doctype html>
        <script type="module" src="/acp-elements.js"></script>
        <mcp-app-view server="${crm.url}" tool="whoami"></mcp-app-view>`),
    ),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const page = await browser.newPage();
  t.after(() => page.close().then(() => server.close()));
  page.setDefaultTimeout(60_000);
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const opened = page.waitForEvent('popup');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await (await opened).getByRole('link', { name: 'ada' }).click({ noWaitAfter: true });
  const app = page.locator('iframe').contentFrame().locator('iframe').contentFrame();
  await app.getByText('Deals').waitFor();
  await page.getByRole('button', { name: 'Sign in' }).waitFor({ state: 'detached' });
  assert.deepEqual(crm.calls, ['whoami']);
});
