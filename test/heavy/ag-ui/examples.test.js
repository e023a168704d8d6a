// Set SCREENSHOTS to a folder to keep a picture of each page.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { boardServer, demoAgent, script } from '../../fixtures/ag-ui/harness.js';
import { launchChrome } from '../../support/chrome.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const browser = await launchChrome();
after(() => browser.close());
const basic = script(
  '../../../node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/index.js',
);
const mcpServers = { board: boardServer, basic: { ...basic, args: [...basic.args, '--stdio'] } };

const EXAMPLES = {
  'ag-ui-http-agent': { appIn: (frame) => frame, accented: ['#send', 'backgroundColor'] },
  copilotkit: {
    appIn: (frame) => frame.frameLocator('iframe'),
    accented: ['aside', 'borderTopColor'],
  },
};

for (const [name, { appIn, accented }] of Object.entries(EXAMPLES)) {
  test(`${name}: text, a frontend tool, Apps and an approval`, async (t) => {
    // A second gateway only serves the page, so that it is on another origin.
    const site = await startGateway({
      static: fileURLToPath(new URL(`../../../examples/${name}/dist`, import.meta.url)),
    });
    const gateway = await startGateway({
      agents: { demo: demoAgent() },
      mcpServers,
      origins: [site.url],
    });
    const page = await browser.newPage({
      viewport: { width: 1100, height: 900 },
      colorScheme: process.env.COLOR_SCHEME,
    });
    t.after(() => Promise.all([page.close(), site.close(), gateway.close()]));
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    const isForeign = ({ origin }) => ![site.url, gateway.url].includes(origin);
    await page.route(isForeign, (route) =>
      route.abort().then(() => faults.push(route.request().url())),
    );
    const shoot = (label) =>
      process.env.SCREENSHOTS &&
      page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${label}.png`) });
    const app = (index) => appIn(page.locator('iframe').nth(index).contentFrame());
    const idle = () =>
      until(async () => {
        const headers = { Authorization: `Bearer ${gateway.token}` };
        const { tasks } = await (await fetch(`${gateway.url}/v2/tasks`, { headers })).json();
        return tasks.every(({ status }) => status !== 'running');
      });
    async function say(text, answer) {
      await page.getByRole('textbox').fill(text);
      await page.getByRole('textbox').press('Enter');
      await page.getByText(answer).last().waitFor();
      await idle();
    }

    await page.goto(
      `${site.url}/#${new URLSearchParams({ gateway: gateway.url, token: gateway.token })}`,
    );
    await say('Hello', /You said/);
    await say('/accent teal', /accent is now/);
    const [selector, property] = accented;
    const colour = () =>
      page.locator(selector).evaluate((node, key) => getComputedStyle(node)[key], property);
    await until(async () => (await colour()) === 'rgb(0, 128, 128)');

    await say('/time', /App/);
    const time = app(0).locator('#server-time');
    const first = await until(async () => /^\d{4}-.*/.exec(await time.textContent())?.[0]);
    await app(0).getByRole('button', { name: 'Get Server Time' }).click();
    await until(async () => Date.parse(await time.textContent()) > Date.parse(first));

    await say('Draw an order pipeline', /first sketch/);
    await app(1).getByRole('button', { name: 'Billing,' }).waitFor();
    await shoot('app');
    await app(1).getByRole('button', { name: 'Build this' }).click();
    const allow = page.getByRole('button', { name: 'Allow', exact: true });
    await allow.waitFor();
    assert.ok((await page.getByRole('list', { name: 'Plan' }).getByRole('listitem').count()) > 0);
    await allow.hover();
    await shoot('approval');
    const file = join(gateway.cwd, 'order-pipeline.js');
    assert.ok(!existsSync(file));
    await allow.click();
    await page.getByText(/Done:/).waitFor();
    assert.ok(existsSync(file));
    await page.setViewportSize({ width: 320, height: 700 });
    await shoot('narrow');
    assert.deepEqual(faults, []);
  });
}
