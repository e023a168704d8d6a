// What a guest sees in the element, and the limits that only a sandbox can keep.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { after, before, test } from 'node:test';
import { hasProblem, script } from '../../fixtures/gateway/harness.js';
import { chatOf, startEmbedSite } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { until } from '../../support/until.js';
import { fetchCommand, openShell, startSandboxed, startServer } from './support.js';

const RECORDING = fileURLToPath(new URL('../../fixtures/replay/version-1.json', import.meta.url));
let site, browser;

before(async () => ([site, browser] = await Promise.all([startEmbedSite(), launchChrome()])));
after(() => Promise.all([browser.close(), site.close()]));

const start = (t, guests, options) =>
  startSandboxed(t, { origins: [site.origin], guests, ...options });

async function visit(t, gateway, attributes, context) {
  const page = await (context ?? browser).newPage();
  t.after(() => page.close());
  page.setDefaultTimeout(60_000);
  await page.route('**/tour.json', (route) => route.fulfill({ path: RECORDING }));
  await page.goto(site.pageFor({ ...gateway, token: '' }, attributes));
  const chat = chatOf(page);
  const state = (key) => chat.session.evaluate((e, k) => e.conversation.getSnapshot()[k], key);
  async function say(word) {
    await chat.send(script(['say', word]));
    await until(async () => (await chat.messages('agent').catch(() => [])).includes(word));
  }
  const cwd = () => chat.session.evaluate(({ session }) => session.getSnapshot().cwd);
  return { ...chat, state, say, cwd };
}

test('tabs of one browser are one guest, and a lost key is not noticed', async (t) => {
  const gateway = await start(t, {});
  const context = await browser.newContext();
  const [one, two] = [await visit(t, gateway, {}, context), await visit(t, gateway, {}, context)];
  await one.say('one');
  await two.say('two');
  assert.equal(await one.cwd(), await two.cwd());

  await gateway.close();
  const fresh = await start(t, {}, { port: Number(new URL(gateway.url).port) });
  const three = await visit(t, fresh, {}, context);
  await three.status('ready');
  await three.say('three');
});

test('a full gateway shows a place in line, and then sends the prompt', async (t) => {
  const gateway = await start(t, {}, { limits: { maxProcesses: 1 } });
  const first = await visit(t, gateway);
  await first.say('first');
  const [second, third] = [await visit(t, gateway), await visit(t, gateway)];
  await second.status('ready');
  await second.send(script(['say', 'second']));
  await second.part('waiting').filter({ hasText: 'number 1 in line' }).waitFor();
  await third.send(script(['say', 'third']));
  await third.part('waiting').filter({ hasText: 'number 2 in line' }).waitFor();

  await first.page.close();
  await until(async () => (await second.messages('agent').catch(() => [])).includes('second'));
  assert.equal(await second.part('waiting').count(), 0);
  await third.part('waiting').filter({ hasText: 'number 1 in line' }).waitFor();
  await third.session.evaluate((element) => element.conversation.stop());
  await third.status('ready');
  assert.equal(await third.input.inputValue(), script(['say', 'third']));
});

test('with a recording, a full gateway plays that, and keeps the prompt', async (t) => {
  const gateway = await start(t, {}, { limits: { maxProcesses: 1 } });
  const late = await visit(t, gateway, { replay: 'tour.json' });
  await late.part('live').click();
  await until(
    async () => !(await late.state('replaying')) && (await late.state('status')) === 'ready',
  );
  const first = await visit(t, gateway);
  await first.say('first');
  await late.send('My question');
  await late.part('replay').waitFor();
  await late.session.getByText('All agents are in use.').waitFor();
  assert.equal(await late.state('draft'), 'My question');

  await first.page.close();
  await late.part('live').click();
  await until(async () => (await late.input.inputValue()) === 'My question');
  await late.say('live');
});

test('a guest whose time is up is told, and starts again with what they had typed', async (t) => {
  const gateway = await start(t, { lifetimeMs: 15_000 });
  const chat = await visit(t, gateway);
  await chat.say('before');
  const old = await chat.cwd();
  await chat.input.fill(script(['say', 'after']));
  await chat.session.getByText('Your time as a guest is up').waitFor();
  await until(() => !existsSync(old));
  await chat.input.press('Enter');
  await until(async () => (await chat.messages('agent').catch(() => [])).join() === 'after');
  assert.notEqual(await chat.cwd(), old);
});

test('a guest’s shell can run up neither the bill nor the disk', async (t) => {
  let requests = 0;
  const url = await startServer(t, (_, response) => response.end(String(++requests)));
  const guests = { requestsPerDay: 2, maxDiskBytes: 2 ** 21 };
  const gateway = await start(t, guests, {
    workspace: true,
    sandbox: { endpoints: { MODEL_URL: { url } } },
  });
  const shell = await openShell(gateway, { socket: { headers: { origin: site.origin } } });
  const { out } = await shell.sh(`for i in 1 2 3; do ${fetchCommand('$MODEL_URL')}; done`);
  assert.deepEqual([out.match(/^\d+/gm), requests], [['200', '200', '429'], 2]);

  const fill =
    'mkdir ~/d; for i in 1 2 3; do head -c 1M /dev/zero >~/d/$i; done; chmod 0 ~/d; sleep 30';
  await assert.rejects(shell.sh(fill), hasProblem('sandbox-limit'));
  const { token } = (await shell.first('_acp-elements/guest')).params;
  const init = { method: 'POST', headers: { authorization: `Bearer ${token}` } };
  const refused = await fetch(`${gateway.url}/api/files/mkdir?path=more`, init);
  assert.equal((await refused.json()).error.code, 'storage-limit');
});
