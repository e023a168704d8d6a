import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { TurnRunner } from '../../../src/gateway/acp/turn-runner.ts';
import { ValueStore } from '../../../src/gateway/acp/value-store.ts';
import { MemoryPool, MemoryShare } from '../../../src/gateway/memory-pool.ts';
import { AppRecorder } from '../../../src/gateway/sidecar/app-recorder.ts';

const LIMIT = 100_000;

function start() {
  const refusal = (limit) => new Error(limit);
  const pool = new MemoryPool({ total: 2 * LIMIT, perOwner: LIMIT, refusal });
  const isFull = () => {
    try {
      return Boolean(pool.check('ann', 0, true));
    } catch {
      return true;
    }
  };
  return { pool, isFull, share: new MemoryShare(pool, 'ann') };
}

describe('a share of memory', () => {
  it('of a full owner may change a little, and cannot grow in small steps', () => {
    const { share } = start();
    share.claim('settings', LIMIT);
    share.claim('settings', LIMIT + 3000);
    assert.throws(() => share.claim('settings', LIMIT + 6000), /perOwner/);
    share.claim('settings', 10);
    share.claim('settings', LIMIT + 6000);
  });

  it('is given back whole at its end, and takes nothing afterwards', () => {
    const { share, isFull } = start();
    share.set('setup', LIMIT / 2);
    share.claim('settings', LIMIT / 2);
    assert.equal(isFull(), true);
    share.end();
    share.set('setup', LIMIT);
    assert.equal(isFull(), false);
  });

  it('refuses a new saved value, and leaves the others writable', async () => {
    const stored = new Map();
    const journal = { put: (key, json) => stored.set(key, json), flush: async () => {} };
    const values = new ValueStore(journal, start().share, () => undefined);
    await assert.rejects(async () => {
      while (stored.size < 1000) await values.set(`app/${stored.size}`.padEnd(200), 1);
    }, /perOwner/);
    assert.equal(values.revision, stored.size);
    await values.set('app/0'.padEnd(200), 2);
    assert.equal(JSON.parse(stored.get('app/0'.padEnd(200))).value, 2);
  });

  it('counts the outcomes of turns, live and restored', async () => {
    const error = new Error('x'.repeat(1700));
    const [live, records] = [start(), []];
    const turns = new TurnRunner('s', live.share, async (params) => void records.push({ params }));
    for (let turn = 0; turn < 60; turn++) {
      const prompt = { promptId: String(turn), prompt: [] };
      await assert.rejects(turns.run(prompt, async () => () => Promise.reject(error)));
    }
    assert.equal(live.isFull(), true);
    const restored = new TurnRunner('s', start().share, async () => {});
    assert.throws(() => records.forEach((record) => restored.restore(record)), /perOwner/);
  });

  it('holds unfinished tool calls only until their turn ends', () => {
    const { share, isFull } = start();
    const apps = new AppRecorder(share, () => 0, assert.fail);
    const rawInput = { text: '.'.repeat(60_000) };
    for (const toolCallId of 'abc') apps.announce({ toolCallId, rawInput });
    const expected = [...'abc'].map((toolCallId) => apps.expects({ toolCallId }) > 0);
    assert.deepEqual([expected, isFull()], [[true, true, false], true]);
    apps.turnEnded();
    assert.equal(isFull(), false);
  });
});
