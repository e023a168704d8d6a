import { css, type CSSResult } from 'lit';

export const viewerStyles: CSSResult = css`
  .s-viewer {
    display: flex;
    flex-direction: column;
    width: min(920px, 100vw - 16px);
    max-width: none;
    height: min(720px, 100dvh - 16px);
    max-height: none;
    padding: 0;
    overflow: hidden;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 1.4);
    background: var(--_bg);
    color: var(--_text);
    box-shadow: 0 20px 60px #00000040;
    font: var(--_size) / 1.5 var(--_font);
    letter-spacing: normal;
    text-align: start;
    text-transform: none;
    overscroll-behavior: contain;
    scrollbar-color: var(--_border) transparent;
  }
  .s-viewer::backdrop {
    background: #0006;
  }
  .s-viewer-bar {
    display: flex;
    align-items: center;
    gap: 8px;
    padding-block: 7px;
    padding-inline: 14px 7px;
    border-bottom: 1px solid var(--_border);
  }
  .s-viewer-bar > .s-line {
    font: 500 0.93em var(--_mono);
  }
  .s-viewer > :is(.s-problem, .s-muted) {
    margin: 12px 14px 4px;
  }
  .s-viewer > .s-source {
    flex: 1;
    min-height: 0;
    padding-block: 8px;
    overflow: auto;
    overscroll-behavior: contain;
    /* Whole pixels, so that line numbers and code stay level over many lines. */
    font: 0.9em / round(1.6em, 1px) var(--_mono);
    font-variant-ligatures: none;
    tab-size: 4;
  }
  .s-lines {
    position: relative;
    display: flex;
    width: max-content;
    min-width: 100%;
  }
  .s-lines .t-drawn {
    display: block;
    white-space: pre;
  }
  .s-lines > .t-drawn {
    padding-inline: 14px;
  }
  .s-numbers {
    position: sticky;
    z-index: 1;
    left: 0;
    padding-inline: 14px 6px;
    background: var(--_bg);
    color: var(--_muted);
    text-align: right;
    user-select: none;
  }
  .s-current {
    position: absolute;
    z-index: 2;
    inset-inline: 0;
    height: 1lh;
    border-left: 2px solid var(--_accent);
    background: color-mix(in srgb, var(--_accent) 14%, transparent);
    pointer-events: none;
  }
`;
