// One conversation in three browser profiles that share nothing but the gateway.
import assert from 'node:assert/strict';
import { chatOf } from './chat.js';
import { until } from './until.js';

const PATIENCE_MS = 120_000;

/** A page in a profile of its own, with its element ready. */
export async function openProfile(t, browser, url) {
  const context = await browser.newContext({
    viewport: { width: 900, height: 1300 },
    reducedMotion: 'reduce',
  });
  t.after(() => context.close());
  context.setDefaultTimeout(PATIENCE_MS);
  const chat = chatOf(await context.newPage());
  await chat.page.goto(url);
  await chat.status('ready');
  return { ...chat, close: () => context.close() };
}

/** Opens the latest conversation of the history, once that has the mark `status`. */
export async function openFromHistory({ part, page }, status) {
  await part('history-button').click();
  const mark = page.locator(`[part~="history-status"][data-status="${status}"]`);
  const items = status ? part('history-item').filter({ has: mark }) : part('history-item');
  await items.filter({ hasNotText: 'Untitled' }).first().click();
}

/** Resolves once the gateway has stored these texts in the state of the conversation's Apps. */
export const stored = (chat, ...texts) =>
  until(async () => {
    const values = await chat.session.evaluate(({ session }) => [...session.saved.stored.values()]);
    return texts.every((text) => JSON.stringify(values).includes(text));
  }, 'the edit to be stored');

/**
 * `prompt` must start a turn that waits for `goOn()`, shows the notes "one" and "two" of `server`,
 * asks for permission, and then says `last`.
 */
export async function pickUpElsewhere(t, { browser, url, server, prompt, goOn, last }) {
  const first = await openProfile(t, browser, url);
  await first.send(prompt);
  await first
    .part('transcript')
    .filter({ hasText: prompt.slice(0, 8) })
    .waitFor();
  await first.close();
  assert.deepEqual(server.runs, []);
  goOn();
  const bothRan = () => server.count('one') > 0 && server.count('two') > 0;
  await until(bothRan, 'both calls to run with no page', PATIENCE_MS);

  const second = await openProfile(t, browser, url);
  await openFromHistory(second, 'needs-user');
  await (await second.app(0)).getByText('input one result one').waitFor();
  const app = await second.app(1);
  await app.getByText('input two result two').waitFor();
  await app.getByLabel('Title').fill('Groceries');
  await app.getByLabel('Text').fill('Milk and bread');
  await second.option('allow_once').click();
  await second.shows(last);
  await second.status('ready');
  await stored(second, 'Groceries', 'Milk and bread');
  await second.close();

  const third = await openProfile(t, browser, url);
  await openFromHistory(third);
  await third.shows(last);
  const edited = await third.app(1);
  await edited.getByText('input two result two').waitFor();
  assert.equal(await edited.getByLabel('Title').inputValue(), 'Groceries');
  assert.equal(await edited.getByLabel('Text').inputValue(), 'Milk and bread');
  assert.equal(await third.views.count(), 2);
  assert.deepEqual([server.count('one'), server.count('two')], [1, 1]);
  return third;
}
