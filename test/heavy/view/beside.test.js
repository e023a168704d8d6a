/* global app, got */
import assert from 'node:assert/strict';
import { afterEach, describe, it } from 'node:test';
import { mount, useChromePage } from '../../fixtures/view/harness.js';

const browser = useChromePage();
const show = (options) => mount(browser.page, options);

/** Whether IndexedDB holds this text. */
async function isStored(_, text) {
  const done = (request) =>
    new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  if ((await indexedDB.databases()).length === 0) return false;
  const database = await done(indexedDB.open('acp-elements'));
  const rows = await done(database.transaction('apps').objectStore('apps').getAll());
  database.close();
  return JSON.stringify(rows).includes(text);
}

describe('fullscreen', () => {
  it('is offered to an App that declares no modes, by buttons that cover none of it', async () => {
    const view = await show({ puppet: { capabilities: { availableDisplayModes: [] } } });
    const gap = (f) =>
      f.part('frame').getBoundingClientRect().top -
      f.part('toolbar').getBoundingClientRect().bottom;
    assert.equal(await view.inPage(gap), 0);
    await view.press('Fullscreen');
    await view.untilApp(() => app.getHostContext().displayMode === 'fullscreen');
    assert.equal(await view.inPage(gap), 0);
    await view.press('Back to the page');

    const inline = await show({ meta: { availableDisplayModes: ['inline'] } });
    assert.equal(await inline.inPage((f) => f.part('toolbar')), null);
  });
});

describe('the conversation, while an App is in fullscreen,', () => {
  const [width, height] = [1280, 720];
  afterEach(() => browser.page.setViewportSize({ width, height }));

  async function enter(options) {
    const view = await show({ place: 'transcript', input: {}, ...options });
    await view.inPage(async (f) => {
      await f.turn;
      f.script = async (turn) => {
        await turn.askPermission({ title: 'Edit' });
        const requestedSchema = { type: 'object', properties: { city: { type: 'string' } } };
        const params = {
          sessionId: turn.sessionId,
          mode: 'form',
          message: 'Where?',
          requestedSchema,
        };
        f.answer = await turn.client.request('elicitation/create', params);
      };
    });
    await view.press('Fullscreen');
    await view.untilApp(() => app.getHostContext().displayMode === 'fullscreen');
    return view;
  }

  /** Playwright clicks only what is on top, and finds only one of each. `between` runs with the form half filled. */
  async function answer(view, between) {
    const { page } = browser;
    await page.locator('[part~=permission-option][data-kind=allow_once]').click();
    await page.locator('[part~=elicitation] input').click();
    await page.keyboard.type('Oslo');
    await between?.();
    await page.locator('[part~=elicitation] .s-primary').click();
    assert.deepEqual((await view.untilPage((f) => f.answer)).content, { city: 'Oslo' });
    assert.deepEqual(await view.inPage((f) => [f.lives, f.view.displayMode]), [1, 'fullscreen']);
  }

  const boxOf = (part) => browser.page.locator(`[part~=${part}]`).boundingBox();

  for (const place of ['transcript', 'canvas']) {
    it(`is a column beside it in a wide window (${place})`, async () => {
      const { page } = browser;
      const view = await enter({ place, boxStyle: 'width: 700px; transform: scale(1)' });
      assert.deepEqual(await boxOf('stage'), { x: 0, y: 0, width: 896, height });
      assert.deepEqual(await boxOf('panel'), { x: 896, y: 0, width: 384, height });
      await page.locator('[part~=input]').click();
      await page.keyboard.type('Go\n');
      await answer(view);

      await page.locator('[part~=input]').press('Escape');
      await view.untilApp(() => app.getHostContext().displayMode === 'inline');
      assert.equal((await boxOf('panel')).width, 700);
      assert.equal(await view.inPage((f) => f.lives), 1);
    });
  }

  it('puts its requests under the App in a narrow one, and keeps what was entered', async () => {
    const { page } = browser;
    await page.setViewportSize({ width: 375, height: 667 });
    const view = await enter();
    await view.inPage((f) => void f.chat.prompt('Go'));
    const widen = async () => {
      const [frame, form] = [await boxOf('frame'), await boxOf('elicitation')];
      assert.ok(frame.y + frame.height <= form.y && form.y + form.height <= 667);
      await page.setViewportSize({ width, height });
      await view.press('Hide the conversation');
      await view.untilApp((px) => innerWidth === px, width);
    };
    await answer(view, widen);
  });

  for (const layout of ['custom', 'floating']) {
    it(`has its requests shown even with no panel on show (${layout})`, async () => {
      const view = await enter({ place: 'canvas', session: { layout } });
      await view.inPage((f) => void f.chat.prompt('Go'));
      await answer(view);
    });
  }
});

describe('a canvas', () => {
  it('keeps its state over a reload, and runs its tool again only for other arguments', async () => {
    const canvas = (n) =>
      show({
        id: 'kept',
        place: 'canvas',
        view: { arguments: { n } },
        session: { persist: 'tab' },
      });
    const before = await canvas(1);
    await before.inApp(() => app.setViewState({ zoom: 2 }));
    await before.untilPage(isStored, 'zoom');

    for (const [n, viewState, calls] of [
      [1, { zoom: 2 }, []],
      [2, null, ['show']],
    ]) {
      await browser.page.reload();
      const view = await canvas(n);
      const result = await view.untilApp(() => got('tool-result')[0]);
      assert.deepEqual(result.structuredContent, { input: { n } });
      assert.deepEqual(await view.inApp(() => app.getHostContext().viewState), viewState);
      assert.deepEqual(await view.inPage((f) => f.calls), calls);
    }
  });
});

describe('an App’s send button', () => {
  it('sends one prompt, with its context, for a double click', async () => {
    const view = await show({ place: 'canvas' });
    // Both at once, so that a busy machine cannot stretch the two clicks apart.
    await view.clickInApp(() => {
      const send = (text) => {
        app.updateModelContext({ structuredContent: { nodes: 3 } });
        return app.sendMessage({ role: 'user', content: [{ type: 'text', text }] });
      };
      return Promise.all([send('Build'), send('Build')]);
    });
    assert.deepEqual(await view.clicked(), [{}, {}]);
    await view.inPage((f) => f.chat.prompt('Next'));
    const [first, ...rest] = await view.inPage((f) => f.prompts);
    assert.match(JSON.stringify(first), /nodes/);
    assert.deepEqual(rest, [[{ type: 'text', text: 'Next' }]]);
  });
});
