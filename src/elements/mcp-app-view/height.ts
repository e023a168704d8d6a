/** How many equal steps in a row look like a loop. */
const SUSPECT_STEPS = 3;
/** Added to the frame to see whether the next report moves with it. */
const PROBE = 3;

export interface Sizing {
  readonly height: number;
  /** How far the last report was from the frame's height, and how many reports in a row were. */
  readonly step: number;
  readonly repeats: number;
  /** The height before the first of those reports. */
  readonly base: number;
}

export const initialSizing = (height: number): Sizing => ({
  height,
  step: 0,
  repeats: 0,
  base: height,
});

/**
 * The frame's height after the App has reported its own. An App whose height depends on its frame's
 * (`100vh` plus padding) grows by the same step for ever, but so does a list that gains rows. To tell
 * them apart the frame gets `PROBE` more pixels: if the step is still the same, it is a resize loop,
 * so the frame returns to its first height and ignores that step.
 */
export function resize(sizing: Sizing, reported: number): Sizing {
  const height = Math.ceil(reported);
  const step = height - sizing.height;
  // An App that only fills its frame measures as empty.
  if (!(height > 0) || !Number.isFinite(height) || step === 0) return sizing;
  if (step !== sizing.step) return { height, step, repeats: 1, base: sizing.height };
  if (sizing.repeats > SUSPECT_STEPS) return sizing;
  const repeats = sizing.repeats + 1;
  if (repeats < SUSPECT_STEPS) return { ...sizing, repeats, height };
  if (repeats === SUSPECT_STEPS) return { ...sizing, repeats, height: height + PROBE };
  return { ...sizing, repeats, height: sizing.base + Math.max(step, 0) };
}
