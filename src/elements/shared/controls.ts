import { css, type CSSResult } from 'lit';

/** The panel and the controls that the conversation and the devtools have in common. */
export const controls: CSSResult = css`
  :host([hidden]),
  [hidden] {
    display: none !important;
  }
  /* Inherited properties are the only way in for a page's global rules. */
  .s-panel,
  .s-launcher {
    all: initial;
    color-scheme: inherit;
    visibility: inherit;
    pointer-events: inherit;
    box-sizing: border-box;
    font: var(--_size) / 1.5 var(--_font);
  }
  .s-panel {
    position: absolute;
    inset: 0;
    display: flex;
    flex-direction: column;
    overflow: clip;
    container-type: size;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 1.4);
    background: var(--_bg);
    color: var(--_text);
    accent-color: var(--_accent);
    scrollbar-color: var(--_border) transparent;
  }
  [class^='s-'] {
    box-sizing: border-box;
  }
  [class^='s-']:focus-visible,
  [class^='s-'] > summary:focus-visible {
    outline: 2px solid var(--_accent);
    outline-offset: -2px;
  }
  .s-icon {
    flex: none;
    width: 16px;
    height: 16px;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.4;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .s-button,
  .s-quiet {
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    gap: 6px;
    min-width: 30px;
    max-width: 100%;
    min-height: 30px;
    padding: 0 7px;
    border: 0;
    border-radius: calc(var(--_radius) * 0.7);
    background: none;
    color: var(--_muted);
    font: 500 0.93em/1.3 var(--_font);
    text-decoration: none;
    cursor: pointer;
  }
  .s-button {
    padding: 4px 12px;
    border: 1px solid var(--_border);
    background: var(--_bg);
    color: var(--_text);
  }
  :is(.s-button, .s-quiet):is(:hover, [aria-expanded='true'], [aria-pressed='true']) {
    background-color: var(--_hover);
    color: var(--_text);
  }
  .s-button.s-button.s-primary {
    border-color: transparent;
    background: var(--_accent);
    color: var(--_on-accent);
    outline-offset: 2px;
  }
  .s-primary:hover {
    filter: brightness(1.1);
  }
  [class^='s-']:is(:disabled, [aria-disabled='true']) {
    opacity: 0.4;
    cursor: default;
  }
  .s-actions {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
  }
  .s-grow {
    flex: 1;
    min-width: 0;
  }
  .s-line {
    min-width: 0;
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .s-muted {
    color: var(--_muted);
    font-size: 0.93em;
  }
  .s-code {
    max-height: 12em;
    margin: 0;
    padding: 8px 10px;
    overflow: auto;
    border-radius: calc(var(--_radius) * 0.7);
    background: var(--_surface);
    font: 0.86em/1.5 var(--_mono);
    font-variant-ligatures: none;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .s-unseen {
    position: absolute;
    width: 1px;
    height: 1px;
    overflow: hidden;
    clip-path: inset(50%);
  }
  @media (prefers-reduced-motion: reduce) {
    [class^='s-'] {
      animation: none !important;
      transition: none !important;
    }
  }
`;
