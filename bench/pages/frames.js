import { framesOf, textOf } from '../lab/texts.js';

export const frame = () => new Promise(requestAnimationFrame);

/** Gives a peer ten chunks a frame, with no socket. `stream` resolves with the share that was done in time. */
export function offerPeer({ write, flush }) {
  window.bench = {
    async stream({ kb, limitMs }) {
      const frames = [...framesOf(textOf('mixed', kb))];
      const end = performance.now() + limitMs;
      let done = 0;
      while (done < frames.length && performance.now() < end) {
        await frame();
        for (const chunk of frames[done++]) write(chunk);
        flush?.();
      }
      await frame();
      return done / frames.length;
    },
  };
}
