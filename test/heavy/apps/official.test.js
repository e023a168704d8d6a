// The official example Apps from npm, each behind a real gateway and called by a scripted agent.
import assert from 'node:assert/strict';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { launchChrome } from '../../support/chrome.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';
import { listen } from '../../fixtures/view/harness.js';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const OFFLINE = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';

const SCENE = `
  const renderer = new THREE.WebGLRenderer({ canvas, alpha: true });
  renderer.setSize(width, height);
  const camera = new THREE.PerspectiveCamera(50, width / height);
  camera.position.set(2, 2, 3);
  const scene = new THREE.Scene();
  scene.add(new THREE.Mesh(new THREE.BoxGeometry(), new THREE.MeshNormalMaterial()));
  const controls = new OrbitControls(camera, canvas);
  const draw = () => {
    renderer.render(scene, camera);
    canvas.dataset.camera = camera.position.x;
  };
  controls.addEventListener('change', draw);
  draw();`;

async function changes(read, act) {
  const before = await read();
  await act();
  await until(async () => (await read()) !== before, `a change from ${before}`);
}

const basic = {
  tool: 'get-time',
  async check({ app, page, site }) {
    const time = app.getByText(/^\d{4}-\d\d-\d\dT/);
    const press = (name) => app.getByRole('button', { name }).click();
    await changes(
      () => time.textContent(),
      () => press('Get Server Time'),
    );
    await press('Send Log');
    await page.waitForFunction(() => window.logged === 'This is log text.');
    await app.locator('input').last().fill(`${site.origin}/opened`);
    const [tab] = await Promise.all([page.context().waitForEvent('page'), press('Open Link')]);
    await tab.waitForURL('**/opened');
    await tab.close();
    await press('Send Message');
    await page.getByText('Heard: This is message text').first().waitFor();
  },
};

const OFFICIAL_APPS = {
  'basic-vanillajs': basic,
  'basic-react': basic,
  'basic-vue': basic,
  'budget-allocator': {
    tool: 'get-budget-data',
    async check({ app }) {
      const amounts = () => app.locator('body').innerText();
      const slider = app.locator('input[type=range]').first();
      await slider.waitFor();
      await changes(amounts, () => slider.fill('40'));
      await changes(amounts, () => app.locator('#budget-selector').selectOption({ index: 0 }));
    },
  },
  'system-monitor': {
    tool: 'get-system-info',
    async check({ app }) {
      await app.getByText(/\d+%/).first().waitFor();
      await changes(
        () => app.locator('#status-text').textContent(),
        () => {},
      );
      await app.getByRole('button', { name: 'Stop' }).click();
      await app.getByRole('button', { name: 'Start' }).waitFor();
    },
  },
  threejs: {
    tool: 'show_threejs_scene',
    input: () => ({ code: SCENE }),
    async check({ app }) {
      const canvas = app.locator('canvas[data-camera]');
      await changes(
        () => canvas.getAttribute('data-camera'),
        () => canvas.dragTo(canvas, { targetPosition: { x: 250, y: 180 } }),
      );
    },
  },
  pdf: {
    tool: 'display_pdf',
    input: (pdf) => ({ url: pdf }),
    async check({ app, page }) {
      await app.locator('#text-layer', { hasText: 'First' }).waitFor();
      await app.locator('#next-btn').click();
      await app.locator('#text-layer', { hasText: 'Second' }).waitFor();
      await changes(
        () => app.locator('#pdf-canvas').getAttribute('width'),
        () => app.locator('#zoom-in-btn').click(),
      );
      for (const mode of ['fullscreen', 'inline']) {
        await app.locator('#fullscreen-btn').click();
        await page.locator(`mcp-app-view[display-mode=${mode}]`).waitFor();
      }
      await app.locator('#text-layer', { hasText: 'Second' }).waitFor();
    },
  },
};

// With APP_SCREENSHOTS set to a folder, each App's picture is saved there.
describe('the official Apps', () => {
  const names = Object.keys(OFFICIAL_APPS);
  let browser, folder, gateway, site, pdf;

  before(async () => {
    browser = await launchChrome([OFFLINE]);
    folder = await realpath(await mkdtemp(join(tmpdir(), 'acp-apps-')));
    pdf = join(folder, 'two-pages.pdf');
    // The browser's own PDFs embed their fonts, so the viewer has none to fetch.
    const printer = await browser.newPage();
    await printer.setContent('<h1 style="break-after:page">First page</h1><h1>Second page</h1>');
    await printer.pdf({ path: pdf, width: '6in', height: '4in' });
    await printer.close();

    site = await listen((_, response) => {
      response.setHeader('content-type', 'text/html');
      response.end(`<!doctype html><body style="margin:0">
        <script>addEventListener('mcp-app-log', (event) => (window.logged = event.detail.data))</script>
        <script type="module" src="${gateway.url}/acp-elements/acp-elements.js"></script>
        <acp-session src="${gateway.acpUrl}" token="${gateway.token}" style="height:100vh"></acp-session>`);
    });
    const server = (name) => ({
      command: process.execPath,
      args: [
        path(`../../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`),
        '--stdio',
        ...(name === 'pdf' ? [pdf] : []),
      ],
    });
    gateway = await startGateway({
      agents: {
        scripted: {
          command: process.execPath,
          args: [path('../../fixtures/view/calling-agent.js')],
        },
      },
      mcpServers: Object.fromEntries(names.map((name) => [name, server(name)])),
      origins: [site.origin],
    });
  });
  after(async () => {
    await browser?.close();
    await gateway?.close();
    site?.close();
    await rm(folder, { recursive: true, force: true });
  });

  let page;
  for (const name of names) {
    it(`${name} renders and its controls work`, async () => {
      if (page) await page.evaluate(() => document.querySelector('acp-session').newSession());
      else {
        page = await (
          await browser.newContext({ viewport: { width: 900, height: 1000 } })
        ).newPage();
        page.setDefaultTimeout(60_000);
        await page.goto(site.origin);
        await page.locator('acp-session[status=ready]').waitFor();
      }
      const { tool, input, check } = OFFICIAL_APPS[name];
      const prompt = JSON.stringify([name, tool, input?.(pdf) ?? {}]);
      await page.evaluate((text) => document.querySelector('acp-session').prompt(text), prompt);
      const app = page.frameLocator('mcp-app-view iframe').frameLocator('iframe');
      try {
        await check({ app, page, site });
        assert.equal(await page.locator('mcp-app-view').getAttribute('status'), 'ready');
      } finally {
        const { APP_SCREENSHOTS } = process.env;
        if (APP_SCREENSHOTS) await page.screenshot({ path: join(APP_SCREENSHOTS, `${name}.png`) });
      }
    });
  }
});
