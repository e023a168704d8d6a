// The rules of a conversation that need a real page: clicks, forms, chunks, storage and the history.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { after, before, test } from 'node:test';
import { script } from '../fixtures/gateway/harness.js';
import { chatOf, startEmbedSite } from '../support/chat.js';
import { launchChrome } from '../support/chrome.js';
import { until } from '../support/until.js';
import { gated, startChatGateway } from '../unit/conversation/rig.js';

const AXE = readFileSync('node_modules/axe-core/axe.min.js', 'utf8');
const counter = {
  command: process.execPath,
  args: [resolve('test/fixtures/release/counter-server.js')],
};
let browser, gateway, site;

before(async () => {
  site = await startEmbedSite();
  [browser, gateway] = await Promise.all([
    launchChrome(),
    startChatGateway({ origins: [site.origin], mcpServers: { counter } }),
  ]);
});
after(() => Promise.all([browser.close(), gateway.close(), site.close()]));

async function visit(t, attributes, prepare) {
  const context = await browser.newContext({ reducedMotion: 'reduce' });
  t.after(() => context.close());
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  t.after(() => assert.deepEqual(errors, []));
  await prepare?.(page);
  await page.goto(site.pageFor(gateway, attributes));
  const chat = chatOf(page);
  const turn = async (text) => {
    const count = (await chat.messages('user')).length;
    await chat.send(text);
    await until(async () => (await chat.messages('user')).length > count);
  };
  const row = (title) => chat.part('history').getByRole('listitem').filter({ hasText: title });
  return { ...chat, turn, row };
}

/** The pause lets the page draw whatever takes the place of the control. */
async function doubleClick(locator) {
  await locator.hover();
  const { mouse } = locator.page();
  for (const clickCount of [1, 2]) {
    await mouse.down({ clickCount });
    await mouse.up({ clickCount });
    await locator.page().waitForTimeout(80);
  }
}

async function assertAccessible(page) {
  await page.evaluate(AXE);
  const { violations } = await page.evaluate(() =>
    window.axe.run('acp-session', { iframes: false }),
  );
  assert.deepEqual(
    violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
    [],
  );
}

test('nothing is lost or done twice', async (t) => {
  const sockets = [];
  let failsChunks = false;
  const chat = await visit(t, { token: 'ada.1' }, async (page) => {
    await page.routeWebSocket(/\/acp\?/, (socket) =>
      sockets.push(socket, socket.connectToServer()),
    );
    await page.route('**/acp-elements/**/*.js*', (route) =>
      failsChunks ? route.abort() : route.continue(),
    );
  });
  const { page, part, input } = chat;
  await chat.status('ready');

  await t.test('a double click on Send, a queued prompt’s X and Stop is one act', async () => {
    const { text } = gated();
    await input.fill(text);
    await doubleClick(part('send'));
    await chat.status('running');
    for (const queued of ['one', 'two', 'three']) await chat.send(queued);
    await part('queued').nth(2).waitFor();
    await doubleClick(part('queued').last().getByRole('button'));
    assert.equal(await part('queued').count(), 2);
    await doubleClick(part('stop'));
    await chat.status('ready');
    assert.deepEqual(
      [await chat.messages('user'), await input.inputValue()],
      [[text], 'one\n\ntwo'],
    );
  });

  await t.test('a chunk that fails to load is fetched again', async () => {
    failsChunks = true;
    await part('history-button').click();
    await part('problem').filter({ hasText: 'could not be loaded' }).waitFor();
    failsChunks = false;
    await part('history-item').waitFor();
    await part('problem').waitFor({ state: 'detached' });
  });

  await t.test('a double click on the bin only asks', async () => {
    await doubleClick(part('history-delete'));
    assert.equal((await part('history-delete').innerText()).trim(), 'Delete');
    await page.keyboard.press('Escape');
  });

  await t.test('a half-filled form outlasts a dropped socket', async () => {
    const properties = { name: { type: 'string', default: 'x' }, ok: { type: 'boolean' } };
    const form = { mode: 'form', message: 'Who?', requestedSchema: { type: 'object', properties } };
    await chat.send(script(['request', 'elicitation/create', form]));
    await part('elicitation').getByRole('textbox').fill('Ada');
    await part('elicitation').getByRole('checkbox').check();
    await Promise.all(sockets.splice(0).map((socket) => socket.close()));
    await until(() => sockets.length > 0);
    await chat.status('running');
    await part('elicitation').getByRole('button', { name: 'Submit' }).click();
    await chat.shows('"content":{"name":"Ada","ok":true}');
  });

  await t.test('the element that a router fades in gets the conversation', async () => {
    await chat.status('ready');
    await input.fill('half');
    const prompts = await chat.messages('user');
    await chat.session.evaluate(async (old) => {
      const next = old.parentNode.appendChild(old.cloneNode());
      await next.connect();
      old.remove();
    });
    await chat.shows('"name":"Ada"');
    assert.deepEqual([await chat.messages('user'), await input.inputValue()], [prompts, 'half']);
  });
});

test('another user’s token clears the screen, and a recording has only its own Apps', async (t) => {
  const chat = await visit(t, { token: 'bea.1', persist: 'local' });
  const { page, session } = chat;
  const launch = (label) =>
    session.evaluate(async ({ conversation }, label) => {
      const { apps, session } = conversation.getSnapshot();
      await apps.launch({ server: 'counter', tool: 'show', arguments: { label } }, session);
    }, label);
  const recording = () =>
    session.evaluate(async (element) => JSON.stringify(await element.record()));
  const markup = () => session.evaluate(({ shadowRoot }) => shadowRoot.innerHTML);
  const setToken = (token) => session.evaluate((element, token) => (element.token = token), token);
  await chat.status('ready');
  await chat.turn('earlier');
  await launch('earlier-app');
  await session.evaluate((element) => element.newSession());
  await chat.turn('secret prompt');
  await launch('secret-app');
  await (await chat.app()).getByRole('button').click();
  await (await chat.app()).getByText(/secret-app \S+ 1/).waitFor();
  await chat.input.fill('secret draft');
  assert.match(await markup(), /secret prompt/);
  assert.match(await recording(), /secret-app/);
  assert.doesNotMatch(await recording(), /earlier/);

  await setToken('cy.1');
  await chat.views.waitFor({ state: 'detached' });
  await chat.status('ready');
  await chat.turn('his');
  await chat.part('history-button').click();
  await chat.row('his').waitFor();
  assert.doesNotMatch(await markup(), /secret|earlier/);
  assert.doesNotMatch(await recording(), /secret|earlier/);

  await page.reload();
  await (await chat.app()).getByText(/secret-app \S+ 1/).waitFor();
  assert.equal(await chat.input.inputValue(), 'secret draft');
});

test('the history and the launcher follow turns that were left running', async (t) => {
  const chat = await visit(t, { token: 'dee.1', layout: 'floating', style: '' }, async (page) => {
    await page.context().grantPermissions(['notifications']);
    await page.addInitScript(() => {
      window.notified = [];
      window.Notification = new Proxy(Notification, {
        construct: (Real, args) => (window.notified[window.notified.length] = new Real(...args)),
      });
    });
  });
  const { page, part, row } = chat;
  const badge = (holder, status) =>
    part(holder).locator(`[part=badge][data-status=${status}]`).waitFor();
  const hide = () =>
    page.evaluate(() => Object.defineProperty(document, 'hidden', { value: true }));
  const begin = async (title, ...steps) => {
    const turn = gated(...steps);
    await chat.turn(title);
    await chat.status('ready');
    await chat.turn(turn.text);
    await part('new').click();
    await part('empty').waitFor();
    return turn;
  };
  await part('launcher').click();
  await chat.status('ready');
  const asking = await begin('Migrate the database', ['ask']);
  const finishing = await begin('Write the docs');
  await begin('Endless');
  await badge('history-button', 'running');

  await t.test('marks, stop, search, rename and export', async () => {
    finishing.open();
    await badge('history-button', 'unread');
    await part('history-button').click();
    await row('Write the docs').getByText('Unread').waitFor();
    assert.deepEqual(await part('history-day').allInnerTexts(), ['Today']);
    await assertAccessible(page);
    await row('Endless').getByRole('button', { name: 'Stop' }).click();
    await row('Endless').getByText('Running').waitFor({ state: 'detached' });

    await part('history-search').fill('endless');
    await row('Write the docs').waitFor({ state: 'detached' });
    await part('history-rename').click();
    await page.keyboard.type('Endless: a/b');
    await page.keyboard.press('Enter');
    await row('Endless: a/b').waitFor();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      part('history-export').click(),
    ]);
    assert.equal(download.suggestedFilename(), 'Endless_ a b.md');
    assert.match(
      readFileSync(await download.path(), 'utf8'),
      /^# Endless: a\/b\n\n## User\n\nEndless\n/,
    );
    await part('history-notify').click();
    await page.getByRole('button', { name: 'Notify', pressed: true }).waitFor();
  });

  await t.test(
    'the next page follows them with its panel closed, and notifies when hidden',
    async () => {
      await page.reload();
      await chat.status('ready');
      await badge('launcher', 'unread');
      await hide();
      asking.open();
      await badge('launcher', 'needs-user');
      assert.equal(await part('launcher').innerText(), '2');
      const notified = await page.evaluate(() =>
        window.notified.map(({ title, body }) => [title, body]),
      );
      assert.deepEqual(notified, [['Migrate the database', 'The agent needs you.']]);
      await page.evaluate(() => window.notified[0].dispatchEvent(new Event('click')));
      await chat.option('allow_once').click();
      await chat.shows('yes');
    },
  );
});
