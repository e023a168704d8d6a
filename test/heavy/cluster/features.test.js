// Guests, sign-in, files and the operator's controls, where a request crosses gateways.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { startAppServer } from '../../fixtures/gateway/app-server.js';
import { hasProblem, PERMISSION } from '../../fixtures/gateway/harness.js';
import { tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { serveCrm } from '../../fixtures/mcp/oauth.js';
import { chatOf } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { startPostgres } from '../../support/postgres.js';
import { until } from '../../support/until.js';
import { startGateways, startService } from './service.js';

const READING_AGENT = fileURLToPath(
  new URL('../../fixtures/mcp/reading-agent.js', import.meta.url),
);
const origin = 'https://docs.example';

let postgres;
before(async () => (postgres = await startPostgres()));
after(() => postgres.close());

const setUp = (t, options) => startGateways(t, postgres, options);

const withGuests = (guests) => ({
  authenticate: undefined,
  sandbox: false,
  origins: [origin],
  dataDir: tempFolder(),
  guests,
});

it('lets a guest’s first socket open a conversation that runs on another gateway', async (t) => {
  const [one, two] = await setUp(t, withGuests({ maxPerAddress: 1 }));
  const first = await Wire.open(one, { socket: { headers: { origin } } });
  const { token } = (await first.first('_acp-elements/guest')).params;
  const second = await Wire.open(two, { token });
  const id = await second.create();
  await second.prompt([['say', 'from the second tab']]);
  await first.load(id);
  assert.equal(first.text, 'from the second tab');
  await assert.rejects(
    Wire.open(two, { socket: { headers: { origin } } }),
    hasProblem('address-limit'),
  );
});

it('counts a new guest once when a full gateway forwards their request', async (t) => {
  const options = { ...withGuests({ maxPerAddress: 2 }), limits: { maxProcesses: 1 } };
  const [full, other] = await setUp(t, options);
  await Wire.open(full, { socket: { headers: { origin } } });
  const body = JSON.stringify({ cwd: '.' });
  const made = await fetch(`${full.url}/v2/tasks`, { method: 'POST', headers: { origin }, body });
  assert.equal(made.status, 200, await made.text());
  const headers = { authorization: `Bearer ${made.headers.get('acp-guest-token')}` };
  const { tasks } = await (await fetch(`${full.url}/v2/tasks`, { headers })).json();
  assert.deepEqual([tasks.length, other.agent.count('started')], [1, 1]);
});

it('finds, reads, reverts and forks a conversation of another gateway, under the policy', async (t) => {
  const policy = [{ decision: 'deny', kind: 'read', path: '.env' }];
  const gateways = await setUp(t, { policy, workspace: true, dataDir: tempFolder() });
  const [owner, other] = gateways;
  const file = join(owner.cwd, 'notes.md');
  writeFileSync(file, 'old\n');
  const tab = await Wire.open(owner);
  const sessionId = await tab.create();
  await tab.prompt([['shell', 'echo new >notes.md; echo KEY=1 >.env']]);

  const page = await Wire.open(other);
  await page.load(sessionId);
  const ask = (method, params) => page.request(`_acp-elements/${method}`, { sessionId, ...params });
  const { files } = await ask('find_files', { query: '' });
  assert.deepEqual(
    files.map(({ name }) => name),
    ['notes.md'],
  );
  assert.deepEqual(await ask('read_file', { path: 'notes.md' }), { text: 'new\n' });
  for (const method of ['read_file', 'changes/read'])
    await assert.rejects(ask(method, { path: '.env' }), hasProblem('file-not-shown'));

  const fork = await ask('fork', { turns: 1, cursorId: '1', cwd: '.', mcpServers: [] });
  await page.load(fork.sessionId);
  assert.equal(await page.value(['report', 'pid']), other.agent.pids()[0]);

  await owner.close();
  const later = await Wire.open(other);
  await later.load(sessionId);
  const target = { path: 'notes.md' };
  await later.request('_acp-elements/changes/revert', { sessionId, target });
  assert.equal(readFileSync(file, 'utf8'), 'old\n');
});

it('holds a turn with no page to the policy, and asks the page that returns elsewhere', async (t) => {
  const server = await startAppServer(t);
  const decisions = { denied: 'deny', asked: 'ask' };
  const ends = [];
  const [owner, other] = await setUp(t, {
    mcpServers: { notes: { url: server.url } },
    policy: ({ input }) => decisions[input.label],
    onTurnEnd: ({ user, stopReason }) => ends.push(`${user.id} ${stopReason}`),
  });
  const tab = await Wire.open(owner);
  const id = await tab.create({ mcpServers: [{ type: 'acp', name: 'notes', serverId: 'notes' }] });
  const go = join(tempFolder(), 'go');
  const calls = ['denied', 'free', 'asked'].map((label) => ['use', 'notes', 'note', { label }]);
  void tab.prompt([['say', 'Started. '], ['await', go], ...calls]);
  await until(() => tab.text);
  await tab.cut();
  writeFileSync(go, '');

  const page = await Wire.open(other);
  await page.request('_acp-elements/watch');
  const active = () => page.all('_acp-elements/activity').at(-1)?.params.conversations ?? [];
  await until(() => active()[0]?.status === 'needs-user');
  const ran = () => server.runs.map(({ label }) => label);
  assert.deepEqual(ran(), ['free']);
  await page.load(id);
  page.allow(await page.first(PERMISSION), 'allow_once');
  await page.turnEnd();
  assert.match(page.text, /policy does not allow.*saw free saw asked/);
  assert.deepEqual([ran(), ends], [['free', 'asked'], ['ada end_turn']]);
});

it('signs in to an MCP server with each socket and popup page on another gateway', async (t) => {
  const crm = await serveCrm(t);
  const service = await startService(t, await postgres.createDatabase(), {
    agents: { a: { command: process.execPath, args: [READING_AGENT] } },
    mcpServers: { crm: { url: crm.url } },
  });
  const browser = await launchChrome();
  t.after(() => browser.close());
  async function visit() {
    const page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    await page.goto(`${service.url}/#token=${service.token}`);
    const chat = chatOf(page);
    await chat.send('crm whoami');
    return chat;
  }
  const first = await visit();
  const card = first.page.getByRole('group', { name: 'Sign in to crm' });
  const popup = first.page.waitForEvent('popup');
  await card.getByRole('button', { name: 'Sign in' }).click();
  await (await popup).getByRole('link', { name: 'ada' }).click({ noWaitAfter: true });
  await first.shows('whoami: the deals of ada');

  const id = await first.session.evaluate((element) => element.session.id);
  const owner = await service.ownerOf(id);
  owner.child.kill();
  await owner.exited;
  await (await visit()).shows('whoami: the deals of ada');
  assert.deepEqual(crm.grantTypes, ['authorization_code']);
});
