import assert from 'node:assert/strict';
import { it } from 'node:test';
import { Pacer } from '../../../src/ag-ui/threads/pacer.ts';

it('runs cheap work at once, and merges the requests that follow a large copy', (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  t.mock.method(performance, 'now', () => 0);
  let [runs, copied] = [0, 10];
  const pacer = new Pacer(() => (runs++, { copiedCharacters: copied, events: 1 }));
  for (let count = 0; count < 5; count++) pacer.request();
  assert.equal(runs, 5);

  copied = 1_000_000;
  for (let count = 0; count < 5; count++) pacer.request();
  assert.equal(runs, 6);
  t.mock.timers.tick(1000);
  assert.equal(runs, 7);

  pacer.request();
  pacer.reset();
  t.mock.timers.tick(10_000);
  assert.equal(runs, 7);
  pacer.request();
  assert.equal(runs, 8);
});

it('waits after a slow comparison, but not after one that was slow for its many events', (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  let [now, runs, events] = [0, 0, 5000];
  t.mock.method(performance, 'now', () => now);
  const pacer = new Pacer(() => (runs++, (now += 100), { copiedCharacters: 0, events }));
  for (let count = 0; count < 5; count++) pacer.request();
  assert.equal(runs, 5);

  events = 1;
  for (let count = 0; count < 5; count++) pacer.request();
  assert.equal(runs, 6);
});
