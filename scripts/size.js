// Checks the size limits against the scripts that a real browser fetches from the current build.
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { chatOf } from '../test/support/chat.js';
import { launchChrome } from '../test/support/chrome.js';

const DIST = fileURLToPath(new URL('../dist/', import.meta.url));
/** Whatever is fetched ahead of need counts too, so a stage ends only after this much silence. */
const QUIET_MS = 1500;

const program = (name) => ({
  command: process.execPath,
  args: [join(DIST, 'demo', name)],
  env: { DEMO_AGENT_FAST: '1' },
});

const STAGES = [
  {
    what: 'Script fetched by an element that has not connected',
    limit: 27,
    aim: 20,
    connect: 'manual',
    reach: (chat) => chat.input.waitFor(),
  },
  {
    what: 'Script fetched for a text chat',
    limit: 158,
    aim: 125,
    async reach(chat) {
      await chat.send('/echo Some **Markdown** in reply');
      await chat.shows('Some Markdown in reply');
    },
  },
  {
    what: 'Script fetched with an App on screen, Worker included',
    limit: 320,
    aim: 280,
    mcpServers: { board: program('board.js') },
    async reach(chat) {
      await chat.send('/draw Cart -> Checkout');
      await (await chat.app()).getByText('Checkout').first().waitFor();
    },
  },
];

async function measure(browser, { reach, connect = 'visible', mcpServers, ...stage }) {
  const { createGateway } = await import('../dist/lib/gateway.js');
  const folder = mkdtempSync(join(tmpdir(), 'acp-size-'));
  const agents = { demo: program('agent.js') };
  const gateway = createGateway({
    cwd: folder,
    dataDir: join(folder, 'data'),
    logLevel: 'error',
    agents,
    mcpServers,
  });
  const fetched = new Set();
  // The server keeps the count, because it also sees what Workers and frames ask for.
  const server = createServer((request, response) => {
    if (request.url.startsWith('/acp-elements/')) fetched.add(basename(request.url));
    if (request.url !== '/page') return gateway.handle(request, response);
    response.setHeader('Content-Type', 'text/html');
    response.end(`<!doctype html><script type="module" src="/acp-elements/acp-elements.js"></script>
      <acp-session src="/acp" token="${gateway.token}" connect="${connect}"></acp-session>`);
  }).on('upgrade', gateway.upgrade);
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const page = await browser.newPage();
  try {
    page.setDefaultTimeout(120_000);
    await page.goto(`http://127.0.0.1:${server.address().port}/page`);
    await reach(chatOf(page));
    for (let count = 0; count < fetched.size; await pause(QUIET_MS)) count = fetched.size;
  } finally {
    await page.close();
    await gateway.close();
    server.close();
    rmSync(folder, { recursive: true, force: true });
  }
  const files = [...fetched]
    .map((name) => ({ name, kB: gzipSync(readFileSync(join(DIST, 'cdn', name))).length / 1000 }))
    .sort((a, b) => b.kB - a.kB);
  return { ...stage, files, kB: files.reduce((sum, { kB }) => sum + kB, 0) };
}

/** Each stage with its limit, and the gzipped size of its files. */
export async function measureSizes() {
  const browser = await launchChrome();
  try {
    const sizes = [];
    for (const stage of STAGES) sizes.push(await measure(browser, stage));
    return sizes;
  } finally {
    await browser.close();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  if (!existsSync(join(DIST, 'cdn')))
    throw new Error('There is no build to measure. Run `npm run build` first.');
  for (const { what, kB, limit, files } of await measureSizes()) {
    if (kB > limit) process.exitCode = 1;
    console.log(
      `${what}: ${kB.toFixed(1)} kB gzipped, ${kB > limit ? 'OVER' : 'within'} the limit of ${limit}`,
    );
    for (const file of files) console.log(`${file.kB.toFixed(1).padStart(8)}  ${file.name}`);
  }
}
