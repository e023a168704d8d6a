// What 0.1.0 stored in a browser, and a recording that it made, open in today's element.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { reachableParts, readRelease, startOnReleaseData } from '../../fixtures/release/harness.js';
import { chatOf } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { until } from '../../support/until.js';

const { shown, ...stored } = readRelease('browser.json');
const { timeline } = readRelease('read-back.json').conversations.ada.find(
  ({ id }) => id === shown.sessionId,
);
const prompts = timeline
  .filter(({ role }) => role === 'user')
  .map(({ content }) => content[0].text);

let gateway, browser;
before(async () => {
  [gateway, browser] = await Promise.all([startOnReleaseData(), launchChrome()]);
});
after(() => Promise.all([browser?.close(), gateway?.close()]));

/** Runs in a page. */
async function restore({ sessionStorage: items, indexedDB: saved }) {
  Object.assign(sessionStorage, items);
  const request = indexedDB.open(saved.name, saved.version);
  request.onupgradeneeded = () => {
    const store = request.result.createObjectStore(saved.store, { keyPath: saved.keyPath });
    for (const [name, path] of Object.entries(saved.indexes)) store.createIndex(name, path);
    for (const record of saved.records) store.put(record);
  };
  await new Promise((resolve) => (request.onsuccess = resolve));
  request.result.close();
}

async function openTab(t) {
  const page = await browser.newPage({ reducedMotion: 'reduce' });
  t.after(() => page.close());
  page.setDefaultTimeout(60_000);
  const visit = (attributes) => page.goto(`${gateway.url}/?${new URLSearchParams(attributes)}`);
  return { ...chatOf(page), visit };
}

test('the tab’s record and its Apps open, with the same parts', async (t) => {
  const chat = await openTab(t);
  await chat.page.goto(`${gateway.url}/blank.html`);
  await chat.page.evaluate(restore, stored);

  await chat.visit({ src: '/acp', token: 'ada' });
  await chat.status('ready');
  assert.deepEqual(await chat.messages('user'), prompts);
  assert.equal(await chat.input.inputValue(), shown.draft);
  await (await chat.app()).getByText(shown.app).waitFor();

  let missing;
  const allReached = async () => {
    const reached = await chat.page.evaluate(reachableParts, shown.parts);
    missing = shown.parts.filter((name) => !reached.includes(name));
    return missing.length === 0;
  };
  await until(allReached).catch(() => assert.fail(`::part() does not reach ${missing}`));
});

test('a recording plays to its end, and its App is answered', async (t) => {
  writeFileSync(
    join(gateway.site, 'recording.json'),
    JSON.stringify(readRelease('recording.json')),
  );
  const chat = await openTab(t);
  await chat.visit({ replay: '/recording.json' });
  const step = chat.session.getByRole('button', { name: 'Step' });
  await until(
    async () => {
      await step.evaluate((button) => button.click());
      return (await chat.part('transcript').filter({ hasText: 'The tool answered' }).count()) > 0;
    },
    'the last step',
    90_000,
  );
  assert.deepEqual(await chat.messages('user'), prompts);
  const app = await chat.app();
  await app.getByText(shown.app).waitFor();
  await app.getByRole('button').click();
  await app.getByText('2 after Apples').waitFor();
});
