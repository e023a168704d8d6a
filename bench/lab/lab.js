// What every row runs on: a browser, a site, the built gateway with the scripted agent, and an MCP server.
import { build } from 'esbuild';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import puppeteer from 'puppeteer-core';
import { WebSocketServer } from 'ws';
import { createGateway } from '../../dist/lib/gateway.js';
import { CHROME_ARGS, findChrome } from '../../test/support/chrome.js';
import { createClockHandler } from './clock-server.js';

const STYLE = `body { margin: 0; font: 14px/1.6 system-ui }
  acp-session, deep-chat, main { display: block; width: 832px; height: 700px } main { overflow: auto }`;

async function bundlePage(name) {
  const { outputFiles } = await build({
    entryPoints: [`bench/pages/${name}.js`],
    bundle: true,
    minify: true,
    write: false,
    format: 'esm',
    define: { 'process.env.NODE_ENV': '"production"' },
  });
  return outputFiles[0].text;
}

/** `/NAME` is a page that runs `pages/NAME.js`. Its sockets hear each other, which paces the agent. */
async function startSite() {
  const clock = createClockHandler();
  const scripts = new Map();
  const server = createServer(async (request, response) => {
    const [, name, isScript] = /^\/([\w-]*)(\.js)?/.exec(request.url);
    if (name === 'mcp') return clock(request, response);
    response.setHeader('Content-Type', isScript ? 'text/javascript' : 'text/html; charset=utf-8');
    response.setHeader('Access-Control-Allow-Origin', '*');
    response.setHeader('Cache-Control', 'max-age=3600');
    if (!isScript) {
      return response.end(
        `<!doctype html><style>${STYLE}</style><body><script type="module" src="/${name}.js"></script>`,
      );
    }
    if (!scripts.has(name)) scripts.set(name, bundlePage(name));
    response.end(await scripts.get(name));
  });
  const pacer = new WebSocketServer({ server }).on('connection', (socket) =>
    socket.on('message', () =>
      pacer.clients.forEach((other) => other !== socket && other.send('')),
    ),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

export async function startLab({ kb, profile }) {
  const folder = mkdtempSync(join(tmpdir(), 'acp-bench-'));
  const site = await startSite();
  const gateways = [];
  const startGateway = async (mcpServers) => {
    const gateway = createGateway({
      port: 0,
      cwd: folder,
      dataDir: join(folder, `data-${gateways.length}`),
      logLevel: 'error',
      origins: [site.url],
      limits: { graceMs: 5000 },
      agents: { bench: { command: process.execPath, args: [resolve('bench/lab/agent.js')] } },
      mcpServers,
    });
    gateways.push(gateway);
    return { gateway: await gateway.listen(), token: gateway.token };
  };
  const chat = await startGateway({});
  const withApps = await startGateway({ clock: { url: `${site.url}/mcp` } });
  const browser = await puppeteer.launch({
    executablePath: findChrome(),
    // A peer may want a font from the internet. No figure should depend on that.
    ignoreDefaultArgs: true,
    args: [
      // Puppeteer would turn off the process of its own that Chrome gives to sandboxed frames.
      ...puppeteer.defaultArgs().map((flag) => flag.replace(',IsolateSandboxedIframes', '')),
      ...CHROME_ARGS,
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
    ],
    defaultViewport: { width: 1000, height: 720 },
    // Otherwise the page's thread copies every socket message to the driver. Playwright cannot turn that off.
    networkEnabled: false,
    protocolTimeout: 1_800_000,
  });

  /** Runs `use` on a page of a fresh browser profile. */
  async function withPage(name, use, query = {}, prepare = () => {}) {
    const context = await browser.createBrowserContext();
    try {
      const page = await context.newPage();
      page.setDefaultTimeout(120_000);
      page.on('pageerror', (error) => console.error(`${name}:`, error));
      await prepare(page);
      await page.goto(`${site.url}/${name}?${new URLSearchParams(query)}`);
      await page.waitForFunction(() => window.bench);
      return await use(page);
    } finally {
      await context.close();
    }
  }

  return {
    kb,
    browser,
    site: site.url,
    chat,
    withPage,
    withElement: (use, { apps = false } = {}) => withPage('element', use, apps ? withApps : chat),

    /** The CPU time of the page's main thread during `work`, in ms: script, style, layout and paint. */
    async cpu(page, name, work) {
      const cdp = await page.createCDPSession();
      await cdp.send('Performance.enable', { timeDomain: 'threadTicks' });
      const read = async () => {
        const { metrics } = await cdp.send('Performance.getMetrics');
        return metrics.find((metric) => metric.name === 'TaskDuration').value * 1000;
      };
      if (profile) await cdp.send('Profiler.enable').then(() => cdp.send('Profiler.start'));
      const start = await read();
      const result = await work();
      const ms = (await read()) - start;
      if (profile) {
        mkdirSync(profile, { recursive: true });
        const recorded = await cdp.send('Profiler.stop');
        writeFileSync(join(profile, `${name}.cpuprofile`), JSON.stringify(recorded.profile));
      }
      return { ms, result };
    },

    async close() {
      await browser.close();
      await Promise.all(gateways.map((gateway) => gateway.close()));
      site.server.close();
      site.server.closeAllConnections();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
