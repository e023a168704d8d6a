// The element as a guest in someone else's page, with real keys, wheels and screen sizes.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { chatOf, startEmbedSite } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { startDemo } from '../../support/demo.js';
import { until } from '../../support/until.js';

const FLOATING = { layout: 'floating', open: '', style: '' };
let demo, site, browser;

before(async () => {
  [site, browser] = await Promise.all([startEmbedSite(), launchChrome()]);
  demo = await startDemo({ args: ['--port', '0', '--token', 'guest', '--origin', site.origin] });
});
after(async () => {
  await browser?.close();
  site?.close();
  await demo?.close();
});

async function newPage(t, options) {
  const page = await browser.newPage(options);
  t.after(() => page.close());
  page.setDefaultTimeout(60_000);
  return page;
}

async function open(t, attributes, options) {
  const page = await newPage(t, options);
  const url = new URL(demo.link).origin;
  await page.goto(site.pageFor({ url, acpUrl: `${url}/acp`, token: 'guest' }, attributes));
  return chatOf(page);
}

const frames = (page) =>
  page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );

function contains(outer, inner) {
  const fits = (start, size) =>
    inner[start] >= outer[start] && inner[start] + inner[size] <= outer[start] + outer[size];
  return fits('x', 'width') && fits('y', 'height');
}

test('the floating panel', async (t) => {
  const chat = await open(t, FLOATING, { viewport: { width: 900, height: 700 } });
  const { page, part, session } = chat;
  await chat.status('ready');

  await t.test('stays on screen wherever the launcher is put, as the window changes', async () => {
    for (const [style, width, height] of [
      ['bottom: 80px', 900, 700],
      ['bottom: 80px', 900, 560],
      ['bottom: 80px; right: 80px', 390, 700],
      ['margin-bottom: 120px', 900, 700],
      ['inset: 20px auto auto 20px', 900, 700],
      ['', 900, 700],
    ]) {
      await page.setViewportSize({ width, height });
      await session.evaluate((element, text) => (element.style.cssText = text), style);
      await until(async () => {
        const box = await part('panel').boundingBox();
        return box.height >= 390 && contains({ x: 0, y: 0, width, height }, box);
      }, `a fit with ${style} in ${width} by ${height}`);
      await part('launcher').click({ trial: true });
    }
  });

  await t.test('does not scroll the page, at either end or where nothing scrolls', async () => {
    await chat.send('/help');
    await chat.shows('List everything');
    await page.evaluate(() => ((document.body.style.height = '5000px'), scrollTo(0, 1000)));
    for (const [name, delta] of [
      ['transcript', 9000],
      ['transcript', -9000],
      ['transcript', -300],
      ['header', 300],
      ['toolbar', 300],
    ]) {
      await part(name).hover();
      await page.mouse.wheel(0, delta);
      await frames(page);
    }
    // Wheel events are handled in order, so this one shows that the others are through.
    await page.mouse.move(20, 20);
    await page.mouse.wheel(0, 7);
    await until(
      async () => (await page.evaluate(() => scrollY)) === 1007,
      'only the last wheel to count',
    );
  });

  await t.test('keeps the keys that it uses, and passes on the others', async () => {
    await page.evaluate(() => {
      window.keys = [];
      for (const type of ['keydown', 'keyup'])
        addEventListener(type, ({ key }) => window.keys.push(key));
    });
    await part('history-button').press('Enter');
    await part('history').waitFor();
    await page.keyboard.press('Escape');
    await part('history').waitFor({ state: 'detached' });
    await part('transcript').press('ArrowUp');
    await page.keyboard.press('k');
    await page.keyboard.press('Escape');
    await part('panel').waitFor({ state: 'hidden' });
    assert.deepEqual(await page.evaluate(() => window.keys), ['k', 'k']);
    await page.keyboard.press('Escape');
    assert.deepEqual(await page.evaluate(() => window.keys), ['k', 'k', 'Escape', 'Escape']);
  });
});

test('morphing to the server’s markup keeps the panel, the draft, a card and an App', async (t) => {
  const chat = await open(t, { layout: 'floating', style: '' });
  const { page, part, session } = chat;
  for (const path of ['morphdom/dist/morphdom-umd.js', 'idiomorph/dist/idiomorph.js']) {
    await page.addScriptTag({ path: `node_modules/${path}` });
  }
  const markup = await session.evaluate((element) => {
    window.toggles = [];
    element.addEventListener('acp-toggle', ({ detail }) => window.toggles.push(detail.open));
    element.renderers = {
      tool: () => Object.assign(document.createElement('p'), { id: 'card', textContent: 'Mine' }),
    };
    return element.outerHTML
      .replace(/ status="\w+"/, '')
      .replace('></', '><p slot="footer">New</p></');
  });
  await part('launcher').click();
  await chat.send('/time');
  const note = (await chat.app()).locator('textarea');
  await note.fill('Kept');
  await chat.status('ready');
  await chat.input.fill('A draft');

  for (const morph of ['morphdom', 'Idiomorph.morph']) {
    await page.evaluate(
      `void ${morph}(document.querySelector('acp-session'), ${JSON.stringify(markup)})`,
    );
    await page.locator('acp-session[open][status="ready"] #card').waitFor();
    await page.getByText('New', { exact: true }).waitFor();
    assert.deepEqual([await chat.input.inputValue(), await note.inputValue()], ['A draft', 'Kept']);
  }
  await session.evaluate((element) => element.removeAttribute('open'));
  await part('panel').waitFor({ state: 'hidden' });
  await session.evaluate(
    (element, html) => void window.morphdom(element, html),
    markup.replace(' ', ' open '),
  );
  await part('panel').waitFor();
  assert.deepEqual(await page.evaluate(() => window.toggles), [true, false, true]);
});

test('a phone in landscape', async (t) => {
  const phone = { viewport: { width: 667, height: 331 }, hasTouch: true };
  const chat = await open(t, FLOATING, phone);
  const { part, input } = chat;
  const send = async (text) => (await input.fill(text), input.press('Control+Enter'));
  await chat.status('ready');

  await t.test('Enter makes a new line, and Ctrl+Enter sends', async () => {
    await chat.send('/echo one');
    await input.pressSequentially('two');
    assert.equal(await input.inputValue(), '/echo one\ntwo');
    await input.press('Control+Enter');
    await part('agent-message').filter({ hasText: 'two' }).waitFor();
  });

  await t.test('a permission card shows what is asked beside its buttons', async () => {
    await send('/terminal');
    const card = part('permission');
    await chat.option('reject_once').waitFor();
    const [room, command, buttons] = await Promise.all(
      [card, card.locator('pre'), chat.option('reject_once')].map((one) => one.boundingBox()),
    );
    assert.ok(contains(room, command) && contains(room, buttons));
    assert.ok(command.y + command.height <= buttons.y);
    await part('stop').tap();
    await chat.status('ready');
  });

  await t.test('a long form shows that there is more, until its end', async () => {
    await send('/form');
    const form = part('elicitation');
    const shadow = (wanted) =>
      until(
        async () =>
          wanted ===
          (await form
            .locator('.s-actions')
            .evaluate((row) => getComputedStyle(row, '::before').opacity)),
      );
    await shadow('1');
    assert.ok((await form.boundingBox()).height > 180);
    await form.evaluate((card) => (card.scrollTop = card.scrollHeight));
    await shadow('0');
  });
});

test('the demo’s custom layout', async (t) => {
  const page = await newPage(t);
  const { part, input } = chatOf(page);
  await page.route('https://cdn.jsdelivr.net/**', (route) => route.abort());
  await page.goto(demo.link.replace('/#', '/custom/#'));
  await page.getByRole('button', { name: 'Weather in…' }).click();
  await page.keyboard.type('Oslo');
  await input.press('Enter');
  await page.locator('.weather[aria-busy="false"]', { hasText: 'Oslo' }).waitFor();
  await page.getByRole('button', { name: 'Not helpful' }).click();
  await page.getByText('Not helpful: “Pack a light coat').waitFor();

  await page.getByRole('button', { name: 'New trip' }).click();
  await page.getByRole('button', { name: 'Map a route' }).click();
  await page.locator('.diagram', { hasText: /flowchart LR.*Mermaid did not load/s }).waitFor();
  await part('history-item').filter({ hasText: 'Oslo' }).click();
  await page.locator('.weather li').first().waitFor();
  assert.equal(await page.locator('.diagram').count(), 0);

  await page.setViewportSize({ width: 390, height: 700 });
  await part('options-button').click();
  const toggle = part('options').getByRole('switch');
  const checked = !(await toggle.isChecked());
  await toggle.click();
  await part('options').getByRole('switch', { checked }).waitFor();
});
