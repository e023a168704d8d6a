import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { KeptCalls } from '../../../src/gateway/relay/kept-calls.ts';
import { REPEAT_KEY } from '../../../src/mcp/upstream/repeat.ts';
import { withCode } from '../../support/session.js';

describe('a page’s call that is repeated', () => {
  function start() {
    const [kept, runs] = [new KeptCalls(), []];
    const call = (id, joinOnly) =>
      kept.call(
        { _meta: { [REPEAT_KEY]: { id, joinOnly } } },
        {},
        () => false,
        async () => ({ run: runs.push(id) }),
      );
    return { call, runs };
  }

  it('gets the first result, and does not run again once that is dropped', async () => {
    const { call, runs } = start();
    assert.deepEqual([await call('a'), await call('a')], [{ run: 1 }, { run: 1 }]);
    for (let id = 0; id < 256; id++) await call(id);
    await assert.rejects(call('a'), withCode('outcome-lost'));
    assert.equal(runs.length, 257);
  });

  it('is not started by a relay that has restarted since', async () => {
    const { call, runs } = start();
    await assert.rejects(call('a', true), withCode('outcome-lost'));
    assert.deepEqual(runs, []);
  });
});
