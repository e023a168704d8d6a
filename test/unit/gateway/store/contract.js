// What every store must do. A new kind of store passes this with no change.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { toRecord } from '../../../../src/gateway/store/records.js';
import { until } from '../../../support/until.js';

export const SCOPE = { user: 'ada', agent: 'a' };
export const hasCode = (code) => (error) => error.problem?.code === code;
export const metadataOf = (sessionId, more) => ({
  sessionId,
  agentSessionId: sessionId,
  cwd: '/work',
  prompted: true,
  ...more,
});

export const chunk = (seq, text, sessionId = 's') =>
  toRecord(seq, 'session/update', {
    sessionId,
    update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } },
  });

export const turnStart = (seq, text, sessionId = 's') =>
  toRecord(seq, '_acp-elements/turn', {
    sessionId,
    promptId: `p${seq}`,
    phase: 'start',
    prompt: [{ type: 'text', text }],
  });

export async function readAll(lease, after) {
  const records = [];
  for await (const record of lease.read(after)) records.push(record);
  return records;
}

async function add(store, metadata, records = []) {
  const lease = await store.create(SCOPE, metadata);
  await lease.write(records);
  await lease.release();
}

const idsOf = async (store, query) =>
  (await store.list(SCOPE, { limit: 50, ...query })).conversations.map((one) => one.sessionId);

/**
 * `setUp(t)` makes empty storage, and resolves with `{ open, expire }`. `open()` gives one more
 * gateway's store on it. `expire()` ages every lease as if its holder had been paused.
 */
export function storeContract(setUp) {
  it('gives back metadata and records, in order, to another gateway', async (t) => {
    const { open } = await setUp(t);
    const records = [turnStart(1, 'hi'), chunk(2, 'line\nbreak \u0000 \ud800 ✓'), chunk(3, '!')];
    const lease = await (await open()).create(SCOPE, metadataOf('s'));
    await lease.write(records.slice(0, 2), { title: 'First' });
    await lease.write(records.slice(2));
    await lease.write([], { title: 'Second' });
    await assert.rejects(lease.write([chunk(3, 'again')]), hasCode('journal-failed'));
    await assert.rejects(lease.write([chunk(5, 'gap')]), hasCode('journal-failed'));
    await lease.release();

    const again = await (await open()).acquire(SCOPE, 's');
    assert.deepEqual([again.metadata, again.seq], [metadataOf('s', { title: 'Second' }), 3]);
    assert.deepEqual(await readAll(again), records);
    assert.deepEqual(await readAll(again, 2), records.slice(2));
  });

  it('keeps the last value of each key, for as long as the conversation', async (t) => {
    const { open, expire } = await setUp(t);
    const valuesOf = async (lease) => {
      const found = {};
      for await (const [key, json] of lease.values()) found[key] = String(json);
      return found;
    };
    const values = {
      'app/1': '{"n":2}',
      '../\n': JSON.stringify('\u0000 \ud800 ✓'),
      A: '1',
      a: '2',
    };
    const first = await (await open()).create(SCOPE, metadataOf('s'));
    await first.put('app/1', '{"n":1}');
    for (const [key, json] of Object.entries(values)) await first.put(key, json);
    await first.write([], { appsOnly: true });
    await expire();

    const store = await open();
    const second = await store.acquire(SCOPE, 's');
    await assert.rejects(first.put('a', '3'), hasCode('lease-lost'));
    assert.deepEqual([await valuesOf(second), second.metadata.appsOnly], [values, true]);
    await second.remove();
    assert.deepEqual(await valuesOf(await store.create(SCOPE, metadataOf('s'))), {});
  });

  it('keeps users, agents and awkward ids apart', async (t) => {
    const store = await (await setUp(t)).open();
    const ids = ['../x', 'A', 'a', '', 'x'.repeat(5000)];
    for (const id of ids) await add(store, metadataOf(id));
    assert.deepEqual((await idsOf(store)).sort(), ids.toSorted());
    for (const scope of [
      { ...SCOPE, user: 'bob' },
      { ...SCOPE, agent: 'b' },
    ]) {
      assert.deepEqual((await store.list(scope, { limit: 5 })).conversations, []);
      await assert.rejects(store.acquire(scope, 'a'), hasCode('session-not-found'));
    }
  });

  it('grants one lease at a time, each with a greater fence', async (t) => {
    const { open } = await setUp(t);
    const stores = await Promise.all([open(), open(), open()]);
    const created = await Promise.all(stores.map((store) => store.create(SCOPE, metadataOf('s'))));
    const [first, ...others] = created.filter(Boolean);
    assert.deepEqual(others, []);
    for (const store of stores) {
      await assert.rejects(store.acquire(SCOPE, 's'), hasCode('conversation-in-use'));
    }
    await assert.rejects(stores[1].remove(SCOPE, 's'), hasCode('conversation-in-use'));
    await first.release();
    await assert.rejects(first.write([chunk(1, 'late')]), hasCode('lease-lost'));

    const asked = await Promise.allSettled(stores.map((store) => store.acquire(SCOPE, 's')));
    const granted = asked.flatMap(({ value }) => value ?? []);
    assert.equal(granted.length, 1);
    assert.ok(granted[0].fence > first.fence);
    await Promise.all(stores.map((store) => store.close()));
    assert.ok((await (await open()).acquire(SCOPE, 's')).fence > granted[0].fence);
  });

  it('fences off a holder whose lease has expired and passed on', async (t) => {
    const { open, expire } = await setUp(t);
    const [one, other] = [await open(), await open()];
    const paused = await one.create(SCOPE, metadataOf('s'));
    await paused.write([chunk(1, 'before')]);
    await expire();
    const next = await other.acquire(SCOPE, 's');
    await assert.rejects(paused.write([chunk(2, 'stale')], { title: 'x' }), hasCode('lease-lost'));
    await assert.rejects(paused.remove(), hasCode('lease-lost'));
    await paused.release();
    await next.write([chunk(2, 'after')]);
    assert.deepEqual(await readAll(next), [chunk(1, 'before'), chunk(2, 'after')]);
    assert.equal((await one.list(SCOPE, { limit: 1 })).conversations[0].title, undefined);
  });

  it('lists in pages, the latest first, with what other gateways change', async (t) => {
    const { open } = await setUp(t);
    const [reader, writer] = [await open(), await open()];
    assert.deepEqual(await idsOf(reader), []);
    const ids = ['a', 'b', 'c', 'd', 'e'];
    for (const id of ids) await add(writer, metadataOf(id), [chunk(1, id, id)]);
    const listed = [];
    let cursor;
    do {
      const page = await reader.list(SCOPE, { limit: 2, cursor });
      listed.push(...page.conversations);
      cursor = page.nextCursor;
    } while (cursor);
    assert.deepEqual(listed.map(({ sessionId }) => sessionId).sort(), ids);
    const times = listed.map(({ updatedAt }) => updatedAt);
    assert.deepEqual(times, times.toSorted().reverse());

    const oldest = listed.at(-1).sessionId;
    const lease = await writer.acquire(SCOPE, oldest);
    let { seq } = lease;
    await until(async () => {
      await lease.write([chunk(++seq, '.', oldest)]);
      return (await idsOf(reader))[0] === oldest;
    });
    await lease.write([], { title: 'Renamed' });
    await lease.release();
    assert.equal((await reader.list(SCOPE, { limit: 1 })).conversations[0].title, 'Renamed');
    await (await writer.acquire(SCOPE, 'a')).remove();
    await writer.remove(SCOPE, 'b');
    await writer.remove(SCOPE, 'never there');
    assert.deepEqual((await idsOf(reader)).sort(), ['c', 'd', 'e']);
    await assert.rejects(reader.acquire(SCOPE, 'a'), hasCode('session-not-found'));
  });

  it('lists each status, and a turn whose gateway was killed as unread', async (t) => {
    const { open, expire } = await setUp(t);
    const [reader, writer] = [await open(), await open()];
    const marks = async () =>
      (await reader.list(SCOPE, { limit: 10, marked: true })).conversations
        .map(({ sessionId, status }) => `${sessionId} ${status}`)
        .sort();
    await add(writer, metadataOf('plain'));
    await add(writer, metadataOf('done', { status: 'unread' }));
    const lease = await writer.create(SCOPE, metadataOf('s', { status: 'running' }));
    assert.deepEqual(await marks(), ['done unread', 's running']);
    await lease.write([], { status: null });
    assert.deepEqual(await marks(), ['done unread']);
    await lease.write([], { status: 'needs-user', renamed: true });
    assert.deepEqual(await marks(), ['done unread', 's needs-user']);
    await expire();
    assert.deepEqual(await marks(), ['done unread', 's unread']);
    assert.equal((await reader.acquire(SCOPE, 's')).metadata.renamed, true);
  });

  it('filters by folder, and searches titles, prompts and replies', async (t) => {
    const store = await (await setUp(t)).open();
    await add(store, metadataOf('title', { title: 'Über Routing', cwd: '/other' }));
    await add(store, metadataOf('s'), [
      turnStart(1, 'Fix 100%'),
      chunk(2, 'the rou'),
      chunk(3, 'TER'),
    ]);
    assert.deepEqual(await idsOf(store, { cwd: '/other' }), ['title']);
    for (const [search, expected] of [
      ['über', ['title']],
      ['router', ['s']],
      [' ROUTER  fix ', ['s']],
      ['rout', ['s', 'title']],
      ['%', ['s']],
      ['router über', []],
      ['sessionUpdate', []],
    ]) {
      assert.deepEqual((await idsOf(store, { search })).sort(), expected, search);
    }
  });

  it('hides conversations with no prompt, and prunes those that are old and not in use', async (t) => {
    const store = await (await setUp(t)).open();
    await add(store, metadataOf('kept'));
    await add(store, metadataOf('unused', { prompted: false }));
    await store.create(SCOPE, metadataOf('held', { prompted: false }));
    const all = async () => (await idsOf(store, { unprompted: ['unused', 'held'] })).sort();
    assert.deepEqual(await idsOf(store), ['kept']);
    await store.prune(SCOPE, new Date(0));
    assert.deepEqual(await all(), ['held', 'kept', 'unused']);
    await store.prune(SCOPE, new Date(Date.now() + 60_000));
    assert.deepEqual(await all(), ['held', 'kept']);
  });

  it('updates documents atomically and in order, apart for each owner and collection', async (t) => {
    const { open } = await setUp(t);
    const [one, other] = [await open(), await open()];
    const [mine, theirs] = [one.documents('things', 'ada'), other.documents('things', 'ada')];
    const count = (documents) => documents.update('count', (value = 0) => value + 1);
    await Promise.all(Array.from({ length: 20 }, (_, i) => count(i % 2 ? mine : theirs)));
    await Promise.all([1, 2, 3].map((n) => mine.update('../list', (list = []) => [...list, n])));
    assert.deepEqual([await theirs.get('count'), await theirs.get('../list')], [20, [1, 2, 3]]);
    await mine.update('../list', () => undefined);
    assert.deepEqual([await theirs.list(), await theirs.get('../list')], [[20], undefined]);
    assert.deepEqual(await one.documents('things', 'bob').list(), []);
    assert.deepEqual(await one.documents('others', 'ada').list(), []);
  });
}
