import type { CSSResult } from 'lit';
import { transcriptStyles } from './index.js';

const sheets = new Set([transcriptStyles]);

/** Adds rules that load on need to the transcript's sheet, and so to every root that has it. */
export function addStyles(...added: CSSResult[]): void {
  if (added.every((sheet) => sheets.has(sheet))) return;
  for (const sheet of added) sheets.add(sheet);
  transcriptStyles.styleSheet?.replaceSync([...sheets].join(''));
}
