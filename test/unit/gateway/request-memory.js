import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { heapSize } from '../../../src/gateway/heap.ts';
import { RequestMemory } from '../../../src/gateway/request-memory.ts';

const text = (length) => ({ text: 'x'.repeat(length) });

describe('the memory of open requests', () => {
  it('gives a user half, and leaves them the requests that end their work', () => {
    const memory = new RequestMemory(true, 1_000_000);
    const free = memory.hold('ann', text(600_000));
    assert.throws(() => memory.hold('ann', text(5000)), /Your open requests/);
    assert.throws(() => memory.hold('ann', text(1), true), /Your open requests/);
    memory.hold('ann', { sessionId: 'to close' })();
    memory.hold('bob', text(300_000))();
    free();
    memory.hold('ann', text(5000), true);
  });

  it('refuses a full user the small requests that start work', async () => {
    const memory = new RequestMemory(true, 1_000_000);
    const { request } = memory.attach({ request: () => 'served' }, 'ann');
    memory.hold('ann', text(600_000));
    for (const method of ['session/prompt', 'session/new', '_acp-elements/fork']) {
      await assert.rejects(request({ method, params: {} }), /Your open requests/);
    }
    for (const method of ['session/load', 'session/close']) {
      assert.equal(await request({ method, params: {} }), 'served');
    }
  });

  it('when it is full, refuses only large requests of others', () => {
    const memory = new RequestMemory(true, 1_000_000);
    memory.hold('ann', text(2_000_000));
    assert.throws(() => memory.hold('bob', text(100_000)), /gateway’s open requests/);
    memory.hold('bob', text(50_000), true);
  });

  it('counts small values by what they take once they are parsed', () => {
    const values = Array(1000).fill({});
    assert.ok(heapSize(values) > 15 * JSON.stringify(values).length);
  });
});
