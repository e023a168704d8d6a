import { cardStyles } from './cards.js';
import { transcriptStyles } from './index.js';
import { panelStyles } from './panels.js';

let isExtended = false;

/** Adds the rules that load with the cards to the transcript's sheet, and so to every root that has it. */
export function extendStyles(): void {
  if (isExtended) return;
  isExtended = true;
  transcriptStyles.styleSheet?.replaceSync([transcriptStyles, cardStyles, panelStyles].join(''));
}
