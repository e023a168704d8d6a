import { css, type CSSResult } from 'lit';

export const contentStyles: CSSResult = css`
  .s-body {
    position: relative;
    flex: 1 0 20%;
    min-height: 0;
  }
  .s-transcript,
  .s-empty {
    position: absolute;
    inset: 0;
    overflow: hidden auto;
  }
  .s-empty {
    display: grid;
    place-content: safe center;
    justify-items: center;
    gap: 14px;
    padding: 20px;
    text-align: center;
  }
  .s-mark {
    display: grid;
    padding: 11px;
    border-radius: calc(var(--_radius) * 1.4);
    background: color-mix(in srgb, var(--_accent) 11%, var(--_bg));
    color: var(--_accent);
  }
  .s-mark .s-icon {
    width: 24px;
    height: 24px;
    stroke-width: 1.2;
  }
  .s-greeting {
    font-size: 1.45em;
    font-weight: 600;
    letter-spacing: -0.015em;
  }
  .s-starters {
    display: flex;
    flex-wrap: wrap;
    justify-content: center;
    gap: 8px;
    max-width: 560px;
    margin-top: 4px;
  }
  /* A page's reset of all buttons would beat these. A button with a class is the page's to style. */
  .s-starters::slotted(button:not([class])) {
    margin: 0 !important;
    padding: 7px 14px !important;
    border: 1px solid var(--_border) !important;
    border-radius: calc(var(--_radius) * 1.8) !important;
    background: var(--_bg) !important;
    color: var(--_text) !important;
    font: 0.93em/1.4 var(--_font) !important;
    cursor: pointer !important;
  }
  .s-starters::slotted(button:not([class]):hover) {
    background: var(--_hover) !important;
  }
`;

/** The size never comes from the content, so nothing that loads later moves the page. */
export const ownStyles: CSSResult = css`
  :host {
    contain: size layout;
    contain-intrinsic-size: 280px 400px;
    min-height: 0;
  }
  .s-root {
    position: absolute;
    inset: 0;
    container-type: size;
  }
`;
