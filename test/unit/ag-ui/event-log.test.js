import assert from 'node:assert/strict';
import { it } from 'node:test';
import { EventLog } from '../../../src/ag-ui/threads/event-log.ts';

it('gives back every event from any place, across its blocks', () => {
  const events = Array.from({ length: 300 }, (_, index) => ({
    type: 'CUSTOM',
    json: JSON.stringify(`${index} é😀\n\u2028\ud800 `.repeat(index === 100 ? 9000 : index)),
  }));
  const log = new EventLog();
  for (const event of events) log.add(event);
  for (let start = 0; start <= events.length; start += 10) {
    const read = [];
    while (start + read.length < log.length) read.push(...log.from(start + read.length));
    assert.deepEqual(read, events.slice(start));
  }
  assert.ok(log.from(0).length < events.length);
  assert.deepEqual(log.from(events.length), []);
});

it('goes on after a block that was ended early, or twice', () => {
  const events = ['1', '2'].map((json) => ({ type: 'CUSTOM', json }));
  const log = new EventLog();
  for (const event of events) {
    log.add(event);
    log.endBlock();
    log.endBlock();
  }
  assert.deepEqual([log.from(0), log.from(1), log.from(2)], [[events[0]], [events[1]], []]);
});
