import assert from 'node:assert/strict';
import { it } from 'node:test';
import { nextSlice, noteActivity, TimeSlicer } from '../../../src/gateway/time-slices.ts';

/** Counts the iterations of the event loop until the test ends. */
function countIterations(t) {
  const loop = { iterations: 0 };
  let immediate;
  const count = () => (loop.iterations++, (immediate = setImmediate(count)));
  count();
  t.after(() => clearImmediate(immediate));
  return loop;
}

function work(ms) {
  for (const end = performance.now() + ms; performance.now() < end;);
}

it('spreads a burst of costly work over the event loop, in the order that it came', async (t) => {
  const [loop, order, seen] = [countIterations(t), [], new Set()];
  const places = [...Array(20).keys()];
  await Promise.all(
    places.map(async (place) => {
      await nextSlice();
      await null;
      order.push(place);
      seen.add(loop.iterations);
      work(2);
    }),
  );
  assert.deepEqual(order, places);
  assert.ok(seen.size > 1);
});

it('ends a loop’s slice after its time, or after its steps', async (t) => {
  const loop = countIterations(t);
  for (const [slicer, ms, slices] of [
    [new TimeSlicer(), 1, 12],
    [new TimeSlicer(3), 0, 4],
  ]) {
    const before = loop.iterations;
    for (let step = 0; step < 12; step++) await (work(ms), slicer.step());
    assert.ok(loop.iterations - before >= slices);
  }
});

it('lets the event loop sleep between slices only while others are active', async () => {
  async function idleMsOf(beside) {
    await nextSlice();
    const [slicer, before] = [new TimeSlicer(1), performance.nodeTiming.idleTime];
    const others = beside && setInterval(beside, 1);
    for (let step = 0; step < 20; step++) await (work(1), slicer.step());
    clearInterval(others);
    return performance.nodeTiming.idleTime - before;
  }
  assert.equal(await idleMsOf(), 0);
  assert.ok((await idleMsOf(noteActivity)) > 0);
});
