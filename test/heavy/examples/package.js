// The package itself: its metadata, its types, its entries and its command.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chatOf } from '../../support/chat.js';
import { visit } from './visit.js';
import { run, startDemo } from './workshop.js';

/** The demo's own page: the agent draws, the App talks back, and the agent asks before it writes. */
async function mainJob(shop, t, url) {
  const chat = chatOf(await visit(shop, t, `${url}/`));
  await chat.send('Draw an order pipeline');
  await chat.shows('Here is a first sketch');
  await (await chat.app()).getByRole('button', { name: 'Build this' }).click();
  await chat.option('reject_once').click();
  await chat.status('ready');
}

export const checks = {
  async lint({ tarball }) {
    await run(`npx publint run "${tarball}" --strict`, '.');
    await run(
      `npx attw "${tarball}" --profile esm-only --exclude-entrypoints sandbox.html sidecar-worker.js`,
      '.',
    );
  },

  async types(shop) {
    const project = await shop.copyProject('test/heavy/examples/consumer');
    await run('npm test', project);
  },

  /** Node has no browser globals, so an entry that uses one throws. Only one entry may need React. */
  async imports({ project, installed }) {
    const { exports } = JSON.parse(await readFile(join(installed, 'package.json'), 'utf8'));
    const entries = Object.keys(exports).filter((name) => exports[name].default);
    for (const entry of [...entries.filter((name) => name !== './react'), './react']) {
      if (entry === './react') await run('npm install --prefer-offline react', project);
      const script = `console.log(Object.keys(await import('acp-elements${entry.slice(1)}')).join())`;
      assert.match(await run(`node --input-type=module --eval "${script}"`, project), /\w/, entry);
    }
  },

  demo: (shop, t) => mainJob(shop, t, shop.gateway),

  /** Installs the last commit, which builds itself on the way in. */
  async git(shop, t) {
    const commit = (await run('git rev-parse HEAD', '.')).trim();
    const project = await shop.emptyProject('from-git', `git+${pathToFileURL('.')}#${commit}`);
    const demo = await startDemo(project, shop.origin);
    try {
      await t.test('git-demo', (inner) => mainJob(shop, inner, demo.url));
    } finally {
      await demo.stop();
    }
  },
};
