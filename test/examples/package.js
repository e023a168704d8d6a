// The package itself: its metadata, its types, its entries and its command.
import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chatOf } from '../support/chat.js';
import { visit } from './visit.js';
import { run, startDemo } from './workshop.js';

/** Lit looks for a DOM on the server and brings its own, so only what it leaves alone is trapped. */
const IMPORT_ALONE = `
  const touched = [];
  for (const name of ['window', 'document', 'location', 'localStorage', 'sessionStorage', 'indexedDB', 'Worker', 'matchMedia']) {
    Object.defineProperty(globalThis, name, { get() { touched.push([name, new Error().stack.split('\\n')[2]]); } });
  }
  const names = Object.keys(await import(process.argv[2]));
  console.log(JSON.stringify({ names, touched }));
`;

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
    const project = await shop.copyProject('test/examples/consumer');
    await run('npm test', project);
  },

  async imports(shop) {
    const project = await shop.emptyProject('with-react', shop.tarball);
    await run('npm install --prefer-offline react', project);
    await writeFile(join(project, 'import.js'), IMPORT_ALONE);
    const { exports } = JSON.parse(await readFile(join(shop.installed, 'package.json'), 'utf8'));
    for (const entry of Object.keys(exports).filter((name) => exports[name].default)) {
      const { names, touched } = JSON.parse(
        await run(`node import.js acp-elements${entry.slice(1)}`, project),
      );
      assert.ok(names.length > 0, `${entry} exports nothing`);
      assert.deepEqual(touched, [], entry);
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
