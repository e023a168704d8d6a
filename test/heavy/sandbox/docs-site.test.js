// examples/docs-site, started by the command in its guide.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { runCli, tempFolder } from '../../fixtures/gateway/harness.js';
import { chatOf } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { until } from '../../support/until.js';

const EXAMPLE = fileURLToPath(new URL('../../../examples/docs-site', import.meta.url));
const [READERS, READERS_A_PAGE] = [200, 20];

function childrenOf(parent) {
  const isChild = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/status`, 'utf8').includes(`\nPPid:\t${parent}\n`);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').filter((pid) => Number(pid) && isChild(pid));
}

test('the example docs site', async (t) => {
  const guide = readFileSync(join(EXAMPLE, 'README.md'), 'utf8');
  const args = /^node \S+cli\.js (serve .*gateway\.jsonc)$/m.exec(guide)[1].split(' ');
  const data = tempFolder();
  const run = runCli([...args, '--port', '0'], { cwd: EXAMPLE, env: { XDG_DATA_HOME: data } });
  t.after(() => run.child.kill() && run.exited);
  const [url] = await until(() => {
    assert.equal(run.child.exitCode, null, run.stderr);
    return /http:\/\/127\.0\.0\.1:\d+\//.exec(run.stdout);
  });
  const browser = await launchChrome();
  t.after(() => browser.close());
  async function visit() {
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    await page.goto(url);
    await chatOf(page).status('ready');
    return chatOf(page);
  }

  await t.test(`${READERS} readers start no process, and leave nothing stored`, async () => {
    for (let count = 0; count < READERS; count += READERS_A_PAGE) {
      const { page, input } = await visit();
      await input.fill('A draft');
      // Each element has no token and a socket of its own, as a visitor has.
      await page.evaluate(async (others) => {
        for (let index = 0; index < others; index++) {
          const element = Object.assign(document.createElement('acp-session'), { src: 'acp' });
          document.body.append(element);
          await element.connect();
        }
      }, READERS_A_PAGE - 1);
      assert.deepEqual(childrenOf(run.child.pid), []);
      await page.close();
    }
    assert.ok(run.stderr.match(/"socket opened"/g).length >= READERS);
    assert.doesNotMatch(run.stderr, /agent started/);
    const stored = readdirSync(data, { recursive: true, withFileTypes: true });
    assert.deepEqual(
      stored.filter((entry) => entry.isFile() && !/key/.test(entry.parentPath + entry.name)),
      [],
    );
  });

  await t.test('each visitor fixes a copy of their own, and finds it after a reload', async () => {
    const first = await visit();
    await first.page.getByRole('button', { name: 'Fix the failing check' }).click();
    await first.shows('Every check passes now.');
    await first.status('ready');
    await first.page.reload();
    await first.shows('Every check passes now.');
    await first.send('$ node check.js');
    await first.shows('The command succeeded.');

    const second = await visit();
    await second.send('$ node check.js');
    await second.shows('The command failed.');
    assert.doesNotMatch(readFileSync(join(EXAMPLE, 'starter/slug.js'), 'utf8'), /normalize/);
  });
});
