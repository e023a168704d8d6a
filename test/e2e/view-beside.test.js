/* global app, got */
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { mount, useChromePage } from '../fixtures/view/harness.js';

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
