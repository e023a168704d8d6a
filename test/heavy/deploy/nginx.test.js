// Two gateways behind nginx with TLS, on the config that docs/deploy.md shows.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { after, before, it } from 'node:test';
import {
  PERMISSION,
  script,
  scriptedAgent,
  serve,
  tempFolder,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { launchChrome } from '../../support/chrome.js';
import { until } from '../../support/until.js';

const TOKEN = 'shared-by-both-gateways';
const TABS = 16;
const folder = tempFolder();
const file = (name) => join(folder, name);
const agents = [scriptedAgent(), scriptedAgent()];
const total = (event) => agents.reduce((sum, agent) => sum + agent.count(event), 0);
let gateways, nginx, port, open;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function nginxConfig() {
  let [, site] = /```nginx\n([^]*?)```/.exec(readFileSync('docs/deploy.md', 'utf8'));
  const local = {
    '10.0.0.1:8787': new URL(gateways[0].url).host,
    '10.0.0.2:8787': new URL(gateways[1].url).host,
    'listen 443': `listen 127.0.0.1:${port}`,
    '/etc/ssl/example.com': folder,
  };
  for (const [shown, used] of Object.entries(local)) {
    assert.ok(site.includes(shown), shown);
    site = site.replaceAll(shown, used);
  }
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
    .map((name) => `${name}_temp_path ${file(name)};`)
    .join('\n');
  return `daemon off; master_process off; pid ${file('pid')}; events {}
    http { access_log ${file('access.log')}; ${temporary} ${site} }`;
}

before(async () => {
  const request =
    'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  const outputs = ['-keyout', file('privkey.pem'), '-out', file('fullchain.pem')];
  execFileSync('openssl', [...request.split(' '), ...outputs], { stdio: 'pipe' });
  gateways = await Promise.all(
    agents.map(({ config }, i) => {
      writeFileSync(file(`${i}.json`), JSON.stringify({ path: '/agent', agents: { a: config } }));
      return serve(['--config', file(`${i}.json`)], { env: { ACP_ELEMENTS_TOKEN: TOKEN } });
    }),
  );
  port = await freePort();
  writeFileSync(file('nginx.conf'), nginxConfig());
  nginx = spawn('nginx', ['-p', folder, '-e', 'stderr', '-c', file('nginx.conf')], {
    stdio: 'inherit',
  });
  const site = { acpUrl: `wss://127.0.0.1:${port}/agent/acp`, token: TOKEN };
  const socket = { ca: readFileSync(file('fullchain.pem')), origin: `https://127.0.0.1:${port}` };
  open = (id) => Wire.open(site, { id, socket });
  await until(
    () =>
      open('tab-0').then(
        (wire) => wire.cut(),
        () => false,
      ),
    'nginx',
  );
});

after(async () => {
  nginx?.kill();
  await Promise.all(gateways.map(({ child, exited }) => (child.kill(), exited)));
});

it('spreads tabs over both gateways, and brings each back to its own mid-turn', async () => {
  for (let i = 0; i < TABS; i++) {
    const wire = await open(`tab-${i}`);
    await wire.create();
    void wire.prompt([['say', `${i} `], ['ask']]);
    await wire.first(PERMISSION);
    await wire.cut();

    const again = await open(wire.id);
    await again.load(wire.sessionId);
    again.allow(await again.first(PERMISSION));
    assert.equal((await again.turnEnd()).stopReason, 'end_turn');
    assert.equal(again.text, `${i} yes `);
    await again.cut();
  }
  assert.ok(agents.every((agent) => agent.count('session/prompt') > 0));
  assert.equal(total('started'), TABS);
});

it('returns a reloaded page to its running turn, with a relative src under a path', async (t) => {
  const browser = await launchChrome();
  t.after(() => browser.close());
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  const [started, prompts] = [total('started'), total('session/prompt')];
  await page.goto(`https://127.0.0.1:${port}/agent/#token=${TOKEN}`);
  const input = page.locator('[part~=input]');
  await input.fill(script(['count', 'before', 2], ['ask'], ['count', 'after', 2]));
  await input.press('Enter');
  const yes = page.locator('[part~=permission-option][data-kind=allow_once]');
  for (let i = 0; i < 3; i++) {
    await yes.waitFor();
    await page.reload();
  }
  await yes.click();
  await page.locator('[part~=transcript]').getByText('after0 after1').waitFor();
  assert.equal(await page.locator('[part~=transcript]').getByText('before0 before1').count(), 1);
  assert.deepEqual([total('started'), total('session/prompt')], [started + 1, prompts + 1]);
  assert.ok(!readFileSync(file('access.log'), 'utf8').includes(TOKEN));
});
