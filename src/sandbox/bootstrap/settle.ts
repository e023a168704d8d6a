const CALM_HOPS = 8;
const CALM_HOP_MS = 3;
/** A frame that is off screen gets no animation frames. */
const FRAME_MS = 50;
const MOST_MS = 1000;

/** Resolves once several tasks in a row have not had to wait for another. */
function calm(deadline: number): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  let hops = 0;
  let last = performance.now();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      const now = performance.now();
      hops = now - last < CALM_HOP_MS ? hops + 1 : 0;
      last = now;
      if (hops < CALM_HOPS && now < deadline) return port2.postMessage(null);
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
  const deadline = performance.now() + MOST_MS;
  await calm(deadline);
  await new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, FRAME_MS);
  });
  await new Promise((resolve) => setTimeout(resolve));
  await calm(deadline);
}
