import { css, type CSSResult } from 'lit';

/** Menus, pickers and what else a connected element adds to the header and the composer. */
export const chatStyles: CSSResult = css`
  .s-anchor {
    display: flex;
  }
  .s-backdrop {
    position: fixed;
    z-index: 2;
    inset: 0;
  }
  .s-menu {
    position: absolute;
    z-index: 3;
    bottom: calc(100% + 6px);
    inset-inline-start: 0;
    width: min(360px, 100%);
    max-height: min(280px, 100cqh - 160px);
    padding: 5px;
    overflow-y: auto;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 1.2);
    background: light-dark(var(--_bg), var(--_surface));
    box-shadow: 0 10px 32px light-dark(#0000001f, #00000080);
  }
  .s-header .s-menu {
    inset-block: calc(100% - 4px) auto;
    inset-inline: auto 8px;
    width: min(360px, 100% - 16px);
  }
  #s-commands {
    width: 100%;
  }
  .s-composer:not(:focus-within) #s-commands {
    display: none;
  }
  .s-menu-title {
    padding: 5px 9px 4px;
    font-weight: 500;
  }
  .s-row {
    display: flex;
    align-items: center;
    border-radius: calc(var(--_radius) * 0.7);
  }
  .s-item {
    display: flex;
    align-items: baseline;
    gap: 0 10px;
    width: 100%;
    padding: 6px 9px;
    border: 0;
    border-radius: calc(var(--_radius) * 0.7);
    background: none;
    color: inherit;
    font: inherit;
    text-align: start;
    cursor: pointer;
  }
  .s-item:hover,
  .s-item[aria-selected='true'],
  .s-row:hover,
  .s-row[aria-current='true'] {
    background: var(--_hover);
  }
  .s-stacked {
    flex-direction: column;
    align-items: stretch;
  }
  .s-command {
    font: 500 0.93em var(--_mono);
  }
  .s-quiet.s-danger.s-danger {
    color: var(--_danger);
  }
  .s-pickers {
    display: flex;
    gap: 2px;
    min-width: 0;
  }
  /* The pickers that have no room in the row are in the menu after it. */
  .s-pickers > :nth-child(n + 4),
  .s-pickers:not(:has(> :nth-child(4))) + .s-anchor {
    display: none;
  }
  @container (width < 460px) {
    .s-pickers > :nth-child(n + 2) {
      display: none;
    }
    .s-toolbar .s-pickers:has(> :nth-child(2)) + .s-anchor {
      display: flex;
    }
  }
  .s-option {
    display: flex;
    align-items: center;
    justify-content: space-between;
    gap: 12px;
    padding-inline-start: 9px;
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
  .s-chips {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
    max-height: 112px;
    padding: 10px 10px 0;
    overflow-y: auto;
  }
  .s-chip {
    display: flex;
    align-items: center;
    gap: 6px;
    max-width: min(100%, 280px);
    padding-inline-start: 8px;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 0.8);
    background: var(--_surface);
    font-size: 0.9em;
  }
  .s-chip > .s-icon {
    color: var(--_accent);
  }
  .s-chip img {
    width: 20px;
    height: 20px;
    border-radius: 4px;
    object-fit: cover;
  }
  .s-chip .s-quiet {
    min-width: 26px;
    min-height: 26px;
    margin-inline-start: -4px;
    padding: 0;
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
  .s-replay {
    display: flex;
    flex: none;
    align-items: center;
    gap: 2px;
    padding: 6px;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 1.4);
    background: var(--_surface);
  }
  .s-replay progress {
    height: 4px;
    margin: 0 10px;
    overflow: hidden;
    border: 0;
    border-radius: 2px;
    background: var(--_border);
    appearance: none;
  }
  .s-replay ::-webkit-progress-bar {
    background: none;
  }
  .s-replay ::-webkit-progress-value {
    background: var(--_accent);
  }
  .s-replay ::-moz-progress-bar {
    background: var(--_accent);
  }
`;
