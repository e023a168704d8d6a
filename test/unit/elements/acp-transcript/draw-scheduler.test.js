import assert from 'node:assert/strict';
import { it } from 'node:test';
import { DrawScheduler } from '../../../../src/elements/acp-transcript/draw-scheduler.ts';

it('draws a stream ahead of a frame, and not again until that frame has come', (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const callbacks = [];
  globalThis.requestAnimationFrame = (callback) => callbacks.push(callback);
  globalThis.cancelAnimationFrame = () => {};
  const frame = () => callbacks.splice(0).forEach((callback) => callback());
  const draws = [];
  const scheduler = new DrawScheduler((isBeforeFrame) => {
    scheduler.drawn();
    draws.push(isBeforeFrame);
  });
  const update = () => {
    scheduler.afterRest();
    t.mock.timers.tick(100);
  };

  for (let count = 0; count < 5; count++) update();
  assert.deepEqual(draws, [true]);
  frame();
  assert.deepEqual(draws, [true, false]);
  update();
  assert.deepEqual(draws, [true, false, true]);
});
