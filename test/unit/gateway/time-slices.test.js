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

it('ends a loop’s turn after its time, or after its steps', async () => {
  for (const [maxSteps, ms, longest] of [
    [Infinity, 2, 1],
    [3, 0, 3],
  ]) {
    let order = '';
    async function loop(name) {
      const slicer = new TimeSlicer(maxSteps);
      await nextSlice();
      for (let step = 0; step < 12; step++) await ((order += name), work(ms), slicer.step());
    }
    await Promise.all([loop('a'), loop('b')]);
    const turns = order.match(/a+|b+/g).slice(0, -1);
    assert.ok(turns.length > 2 && turns.every(({ length }) => length <= longest), order);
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

it('gives a loop several turns in a slice after other work has taken long', async (t) => {
  let immediate;
  const busy = () => (work(40), (immediate = setImmediate(busy)));
  const [loop, slicer] = [countIterations(t), new TimeSlicer(1)];
  immediate = setImmediate(busy);
  t.after(() => clearImmediate(immediate));
  for (let step = 0; step < 50; step++) await slicer.step();
  assert.ok(loop.iterations < 50, `${loop.iterations} iterations`);
});
