// Each thing that can be set up wrong, seen from a page on another origin than the gateway.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, beforeEach, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { script as steps, scriptedAgent, tempFolder } from '../../fixtures/gateway/harness.js';
import { chatOf, startEmbedSite } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { nodeOf } from '../../support/demo.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const command = process.execPath;
const script = (path) => ({ command, args: [fileURLToPath(new URL(path, import.meta.url))] });
const dying = (words) => ({ command, args: ['-e', `console.error('${words}'); process.exit(3)`] });

const data = mkdtempSync(join(tmpdir(), 'acp-test-'));
const env = { DEMO_AGENT_FAST: '1', DEMO_AGENT_DATA: data };
const demo = { ...script('../../../dist/demo/agent.js'), env };
let browser, context, site, gateway, page, chat;

before(async () => {
  [browser, site] = await Promise.all([launchChrome(), startEmbedSite()]);
  gateway = await startGateway({
    origins: [site.origin],
    agents: {
      demo,
      scripted: scriptedAgent('--store', tempFolder()).config,
      missing: { command: 'no-such-agent' },
      dying: dying('No <b>licence</b> found'),
    },
  });
  context = await browser.newContext();
  context.setDefaultTimeout(90_000);
});

// A tab would return to the conversation of the test before.
beforeEach(async () => {
  await page?.close();
  page = await context.newPage();
  chat = chatOf(page);
});

after(async () => {
  await browser?.close();
  site?.close();
  await gateway?.close();
  rmSync(data, { recursive: true });
});

async function assertProblem(...texts) {
  let problem = chat.part('problem');
  for (const hasText of texts) problem = problem.filter({ hasText });
  await problem.first().waitFor();
}

/** Sends a prompt that cannot arrive: the cause and the remedy show, and the words stay. */
async function assertRefused(url, ...texts) {
  await page.goto(url);
  await chat.send('Words worth keeping');
  await assertProblem(...texts);
  await chat.status('error');
  await until(async () => (await chat.input.inputValue()) === 'Words worth keeping', 'the draft');
}

test('an agent command that does not exist', () =>
  assertRefused(
    site.pageFor(gateway, { agent: 'missing' }),
    '"no-such-agent" was not found',
    'Install it',
  ));

test('an agent that exits shows the end of its stderr, as text', () =>
  assertRefused(
    site.pageFor(gateway, { agent: 'dying' }),
    'exited with code 3',
    'No <b>licence</b> found',
    'Restart it',
  ));

test('an agent that ignores Stop can be ended, and the conversation goes on', async () => {
  await page.goto(site.pageFor(gateway, { agent: 'scripted' }));
  await chat.send(steps(['count', 'first', 1], ['freeze']));
  await chat.shows('first0');
  await chat.part('stop').click();
  await chat.part('stopping').filter({ hasText: 'Stopping…' }).waitFor();
  await chat.part('end-agent').click();
  await chat.part('stopping').waitFor({ state: 'detached' });
  await chat.send(steps(['count', 'second', 1]));
  await chat.shows('second0');
  await chat.status('ready');
  assert.equal(await chat.part('problem').count(), 0);
});

test('a wrong token, and then the right one', async () => {
  const url = site.pageFor(gateway, { token: 'wrong' });
  await assertRefused(url, 'refused the token', 'Use the token that the gateway printed');
  await chat.session.evaluate((element, token) => (element.token = token), gateway.token);
  await chat.status('ready');
  await chat.input.press('Enter');
  await chat.shows('You said: “Words worth keeping”');
});

test('an origin that is not listed', async (t) => {
  const stranger = await startEmbedSite();
  t.after(stranger.close);
  await assertRefused(stranger.pageFor(gateway), 'does not allow', `--origin ${stranger.origin}`);
});

test('a crashed agent is restarted from the element, with the transcript and the draft', async () => {
  await page.goto(site.pageFor(gateway));
  await chat.send('/echo Before the crash');
  await chat.send('/crash');
  await assertProblem('exited with code 1', 'The demo agent crashed on purpose.');
  await chat.input.fill('/echo After the crash');
  await chat.part('retry').click();
  await chat.status('ready');
  await chat.input.press('Enter');
  await until(async () => (await chat.messages('agent')).includes('After the crash'));
  assert.deepEqual(await chat.messages('user'), [
    '/echo Before the crash',
    '/crash',
    '/echo After the crash',
  ]);
});

test('dead servers and broken Apps stop neither the chat nor the other servers', async (t) => {
  const mixed = await startGateway({
    origins: [site.origin],
    agents: { demo },
    mcpServers: {
      absent: { command: 'no-such-server' },
      dead: dying('The database is locked'),
      broken: script('../../fixtures/demo/broken-app-server.js'),
      board: script('../../../dist/demo/board.js'),
    },
  });
  t.after(mixed.close);
  await page.goto(site.pageFor(mixed));
  await assertProblem('absent', 'no-such-server');
  await assertProblem('dead', 'The database is locked');

  await chat.send('/call broken missing');
  await assertProblem('ui://broken/missing', 'The result of missing');
  await chat.send('/call broken mistyped');
  await assertProblem('image/png', 'The result of mistyped');

  await chat.send('/draw Still -> Working');
  await chat.shows('Here is a first sketch');
  await nodeOf(await chat.app(), 'Working').waitFor();
});
