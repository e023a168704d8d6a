// A conversation goes on without its page, and opens whole in another browser.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { startAppServer } from '../fixtures/gateway/app-server.js';
import { script, scriptedAgent, tempFolder } from '../fixtures/gateway/harness.js';
import { startEmbedSite } from '../support/chat.js';
import { launchChrome } from '../support/chrome.js';
import { startGateway } from '../support/gateway.js';
import { openFromHistory, openProfile, pickUpElsewhere } from '../support/three-profiles.js';
import { stored } from '../support/three-profiles.js';

const note = (label) => ['use', 'notes', 'note', { label }];
let browser, site;

before(async () => ([browser, site] = await Promise.all([launchChrome(), startEmbedSite()])));
after(() => (site.close(), browser.close()));

async function start(t) {
  const server = await startAppServer(t);
  const gateway = await startGateway({
    origins: [site.origin],
    agents: { scripted: scriptedAgent('--store', tempFolder()).config },
    mcpServers: { notes: { url: server.url } },
  });
  t.after(gateway.close);
  return { server, gateway };
}

test('a turn runs with no page, and two other profiles take it up', async (t) => {
  const { server, gateway } = await start(t);
  const latch = join(tempFolder(), 'go');
  const old = { sessionUpdate: 'tool_call', toolCallId: 'old', title: 'notes_note' };
  const third = await pickUpElsewhere(t, {
    ...{ browser, server, url: site.pageFor(gateway), last: 'yes Finished.' },
    prompt: script(
      ['await', latch],
      ['update', { ...old, status: 'completed' }],
      ...[note('one'), note('two'), ['ask'], ['say', 'Fin'], ['say', 'ished.']],
    ),
    goOn: () => writeFileSync(latch, ''),
  });
  await third.shows('The App “Note” was here, but its data is no longer stored.');
});

test('an App from the launcher is kept by the gateway alone', async (t) => {
  const { server, gateway } = await start(t);
  const chat = await openProfile(t, browser, site.pageFor(gateway, { persist: 'off' }));
  await chat.part('apps-button').click();
  await chat.session.getByRole('button', { name: /^Note/ }).click();
  await (await chat.app()).getByText('result empty').waitFor();
  await (await chat.app()).getByLabel('Text').fill('Before any prompt');
  await stored(chat, 'Before any prompt');
  const kept = async () => [
    sessionStorage.length,
    localStorage.length,
    await indexedDB.databases(),
  ];
  assert.deepEqual(await chat.page.evaluate(kept), [0, 0, []]);

  await chat.page.reload();
  await chat.status('ready');
  await openFromHistory(chat);
  const app = await chat.app();
  await app.getByText('result empty').waitFor();
  assert.equal(await app.getByLabel('Text').inputValue(), 'Before any prompt');
  assert.equal(server.runs.length, 1);
});
