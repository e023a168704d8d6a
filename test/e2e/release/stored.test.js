// What users stored with 0.1.0 opens whole. test/e2e/release/browser.test.js has the browser's formats.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { createClient } from 'acp-elements/session';
import { WebSocket } from 'ws';
import { ok, openThread, send, textIn } from '../../fixtures/ag-ui/harness.js';
import { readRelease, startOnReleaseData } from '../../fixtures/release/harness.js';
import { withCode } from '../../support/session.js';

let gateway, expected;
before(async () => {
  gateway = await startOnReleaseData();
  expected = readRelease('read-back.json', gateway.cwd);
  // The stored metadata has these choices. 0.1.0 forgot them when it reopened a conversation.
  const titled = (wanted) => expected.conversations.ada.find(({ title }) => title === wanted);
  titled('/cards').modeId = 'edit';
  titled('/think').modeId = 'plan';
  titled('/think').configOptions[0].currentValue = 'brisk';
});
after(() => gateway.close());

/** `actual` without the fields that `model` lacks, since later releases may add some. */
function cutTo(model, actual) {
  if (Array.isArray(actual)) return actual.map((item, index) => cutTo(model?.[index], item));
  if (typeof model !== 'object' || !model || !actual) return actual;
  return Object.fromEntries(Object.keys(model).map((key) => [key, cutTo(model[key], actual[key])]));
}
const assertHolds = (actual, model) => assert.deepEqual(cutTo(model, actual), model);

function connect(t, token) {
  const client = createClient({ url: `${gateway.url}/acp`, token, WebSocket });
  t.after(() => client.close());
  return client;
}

test('each user’s conversations are listed, open whole, and go on', async (t) => {
  const check = async ([user, conversations]) => {
    const client = connect(t, user);
    const summaries = (list) => list.map(({ id, title }) => `${id} ${title}`).sort();
    assert.deepEqual(summaries(await client.listSessions()), summaries(conversations));
    for (const conversation of conversations) {
      const session = await client.loadSession(conversation.id);
      assertHolds(session.getSnapshot(), conversation);
      await session.close();
    }
    return client;
  };
  const [ada, bob] = await Promise.all(Object.entries(expected.conversations).map(check));
  const [{ id, timeline }] = expected.conversations.bob;
  await assert.rejects(ada.loadSession(id), withCode('session-not-found'));
  const session = await bob.loadSession(id);
  assert.equal(await session.prompt('/echo And on'), 'end_turn');
  assertHolds(session.getSnapshot().timeline.slice(0, timeline.length), timeline);
  assert.equal(session.getSnapshot().timeline.at(-2).content[0].text, 'And on');
});

test('AG-UI threads and tasks keep their metadata and messages, and a thread goes on', async () => {
  const ada = { url: gateway.url, token: 'ada' };
  assertHolds((await ok(ada, 'GET', '/v2/tasks')).tasks, expected.tasks);
  const messagesOf = async (id) => (await ok(ada, 'GET', `/v2/tasks/${id}/messages`)).messages;
  await Promise.all(
    expected.tasks.map(async ({ taskId }) =>
      assertHolds(await messagesOf(taskId), expected.messages[taskId]),
    ),
  );
  assert.equal((await send({ ...ada, token: 'bob' }, 'GET', '/v2/tasks/thread-1')).status, 404);
  const events = await openThread(ada, { threadId: 'thread-1' }).say('/echo And on');
  assert.equal(textIn(events), 'And on');
  assert.equal((await messagesOf('thread-1')).length, expected.messages['thread-1'].length + 2);
});
