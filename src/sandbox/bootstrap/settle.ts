const IDLE_TASKS = 8;
const IDLE_DELAY_MS = 3;
/** A frame that is off screen gets no animation frames. */
const FRAME_MS = 50;
const MAX_WAIT_MS = 1000;

/** Resolves once the task queue is idle: several messages in a row were each delivered without delay. */
function idle(deadline: number): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  let inARow = 0;
  let last = performance.now();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      const now = performance.now();
      inARow = now - last < IDLE_DELAY_MS ? inARow + 1 : 0;
      last = now;
      if (inARow < IDLE_TASKS && now < deadline) return port2.postMessage(null);
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/**
 * Resolves when a framework has had the chance to render and run its effects. React schedules those
 * by messages, and Preact by an animation frame and a timer.
 */
export async function settle(): Promise<void> {
  const deadline = performance.now() + MAX_WAIT_MS;
  await idle(deadline);
  await new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, FRAME_MS);
  });
  await new Promise((resolve) => setTimeout(resolve));
  await idle(deadline);
}
