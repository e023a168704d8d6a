import { css, type CSSResult } from 'lit';

/** What every connected element may show, also while the network is down. */
export const chatStyles: CSSResult = css`
  .s-anchor {
    display: flex;
  }
  .s-pickers {
    display: flex;
    gap: 2px;
    min-width: 0;
  }
  /* The pickers that have no room in the row are in the menu after it. */
  .s-pickers:has(+ .s-anchor) > :nth-child(n + 4),
  .s-pickers:not(:has(> :nth-child(4))) + .s-anchor {
    display: none;
  }
  @container (width < 460px) {
    .s-pickers:has(+ .s-anchor) > :nth-child(n + 2) {
      display: none;
    }
    .s-pickers.s-pickers:has(> :nth-child(2)) + .s-anchor {
      display: flex;
    }
  }
  .s-picker .s-line {
    unicode-bidi: plaintext;
  }
  .s-picker {
    position: relative;
    flex: 0 1 auto;
    gap: 1px;
    padding-inline: 8px 3px;
  }
  .s-picker select {
    position: absolute;
    inset: 0;
    width: 100%;
    opacity: 0;
    font: inherit;
    cursor: pointer;
  }
  .s-picker:has(:focus-visible) {
    outline: 2px solid var(--_accent);
    outline-offset: -2px;
  }
  .s-header .s-picker {
    color: var(--_text);
    font-size: 1em;
    font-weight: 600;
  }
  .s-switch::after {
    content: '';
    width: 22px;
    height: 13px;
    border-radius: 7px;
    background: radial-gradient(circle, var(--_bg) 4px, transparent 4.7px) 0 / 13px no-repeat
      var(--_muted);
  }
  .s-switch[aria-checked='true']::after {
    background-color: var(--_accent);
    background-position: 100%;
  }
  .s-usage {
    display: flex;
    align-items: center;
    gap: 5px;
    padding: 0 5px;
    font-size: 0.86em;
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  .s-usage .s-icon {
    rotate: -90deg;
    stroke: var(--_accent);
    stroke-width: 2;
  }
  .s-usage[data-full] .s-icon {
    stroke: var(--_danger);
  }
  .s-usage circle:first-child {
    stroke: var(--_border);
  }
  @container (width < 520px) {
    .s-wide {
      display: none;
    }
  }
  .s-tag {
    flex: none;
    max-width: 50%;
    padding: 1px 8px;
    border-radius: 10px;
    background: var(--_hover);
    font-size: 0.86em;
    font-weight: 500;
  }
  .s-tag[data-app] {
    background: color-mix(in srgb, var(--_accent) 16%, var(--_bg));
  }
  .s-header .s-tag {
    margin-inline: 6px;
  }
  .s-note {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 6px 9px 8px;
  }
  /* A new token, or a short drop, is over before this shows. */
  [part='reconnecting'] {
    animation: s-wait 1s step-end;
  }
  @keyframes s-wait {
    from {
      height: 0;
      padding: 0;
      opacity: 0;
    }
  }
  .s-spinner {
    width: 12px;
    height: 12px;
    border: 2px solid var(--_border);
    border-top-color: var(--_warning);
    border-radius: 50%;
    animation: s-spin 0.8s linear infinite;
  }
  @keyframes s-spin {
    to {
      rotate: 1turn;
    }
  }
  .s-tray {
    flex: none;
    max-height: 15em;
    margin: 0 12px;
    overflow-y: auto;
    border: 1px solid var(--_border);
    border-bottom: 0;
    border-radius: var(--_radius) var(--_radius) 0 0;
    background: var(--_surface);
    font-size: 0.93em;
  }
  /* The queue continues the plan's box. */
  .s-dock > :has(> .s-tray) + * > .s-tray {
    border-radius: 0;
  }
  .s-tray > * + * {
    border-top: 1px solid var(--_border);
  }
  .s-queued {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 34px;
    padding-inline: 8px 2px;
  }
  .s-held {
    padding: 4px;
    padding-inline-start: 10px;
  }
  .s-held .s-button {
    min-height: 26px;
    padding-block: 0;
  }
`;
