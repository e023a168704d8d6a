import type { CSSResult } from 'lit';

/** Adds styles that came with a lazy part to a shadow root, once. */
export function adopt(root: ShadowRoot | null, ...styles: CSSResult[]): void {
  for (const { styleSheet } of styles) {
    if (styleSheet && !root?.adoptedStyleSheets.includes(styleSheet)) {
      root?.adoptedStyleSheets.push(styleSheet);
    }
  }
}
