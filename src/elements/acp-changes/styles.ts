import { css, type CSSResult } from 'lit';

export const changesStyles: CSSResult = css`
  .s-tray.s-changes {
    display: flex;
    flex-direction: column;
    max-height: 62cqh;
    overflow: hidden;
  }
  /* The plan, the changes and the queue make one box. */
  .s-dock > :has(> .s-tray) ~ * > .s-tray {
    border-radius: 0;
  }
  .s-changes-summary,
  .s-changed-name {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    min-width: 0;
    min-height: 34px;
    padding-block: 0;
    padding-inline: 8px 12px;
    border: 0;
    background: none;
    color: inherit;
    font: inherit;
    text-align: start;
    cursor: pointer;
  }
  .s-changes-summary[aria-expanded='false'] > .s-icon {
    rotate: 180deg;
  }
  .s-changed-name {
    flex: 1;
    padding-inline-end: 4px;
  }
  .s-changed-name > .s-icon {
    color: var(--_muted);
  }
  .s-changed-name[aria-expanded='false'] > .s-icon {
    rotate: -90deg;
  }
  .s-changed-name[aria-expanded='false']:dir(rtl) > .s-icon {
    rotate: 90deg;
  }
  .s-changed-path {
    display: flex;
    min-width: 0;
    font: 0.95em var(--_mono);
  }
  /* The folders give way before the name does. */
  .s-changed-path > :first-child {
    flex-shrink: 1000;
    color: var(--_muted);
  }
  .s-counts {
    display: flex;
    flex: none;
    gap: 6px;
    font-size: 0.93em;
    font-variant-numeric: tabular-nums;
  }
  .s-changed-files {
    min-height: 0;
    overflow-y: auto;
    overscroll-behavior: contain;
  }
  .s-changed-files:not(:has(*)) {
    display: none;
  }
  .s-changed-files :is(p, .s-problem) {
    margin: 8px 12px;
  }
  .s-changed-bar {
    position: sticky;
    z-index: 1;
    top: 0;
    display: flex;
    align-items: center;
    padding-inline-end: 4px;
    background: var(--_surface);
  }
  .s-changed .t-box {
    margin: 0;
    border-inline: 0;
    border-radius: 0;
  }
  .s-changed .t-box.t-diff > pre {
    max-height: none;
    font-size: 0.94em;
  }
  .s-changes-row {
    display: flex;
    flex: none;
    align-items: center;
    gap: 4px;
    min-height: 38px;
    padding-inline: 12px 4px;
  }
  .s-since {
    flex: none;
  }
  .s-revert-question {
    display: grid;
    flex: none;
    gap: 8px;
    padding: 10px 12px;
    background: color-mix(in srgb, var(--_warning) 6%, var(--_bg));
  }
  .s-revert-question .s-code {
    max-height: 5.5em;
  }
`;
