import { css, type CSSResult } from 'lit';

export const cardStyles: CSSResult = css`
  .t-row :is(.t-row, .t-app) {
    padding-inline: 8px;
  }
  /* It keeps its width, so that the App lays itself out as it will be seen. */
  .t-app[data-announced] {
    height: 0;
    padding-block: 0;
    overflow: clip;
    visibility: hidden;
  }
  .t-image {
    max-width: 100%;
    max-height: 360px;
    justify-self: start;
    border-radius: var(--_radius);
    object-fit: contain;
  }
  .t-stack > audio {
    max-width: 100%;
    height: 40px;
  }

  .t-fold > summary {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 28px;
    margin-inline: -6px;
    padding-inline: 6px;
    border-radius: calc(var(--_radius) * 0.6);
    color: var(--_muted);
    font-size: 0.93em;
    list-style: none;
    cursor: pointer;
  }
  .t-fold > summary::-webkit-details-marker {
    display: none;
  }
  .t-fold:not([data-bare]) > summary:hover {
    background: var(--_surface);
    color: var(--_text);
  }
  .t-fold[data-bare] > summary {
    cursor: default;
  }
  .t-fold[data-bare] > div,
  [data-bare] > summary > .t-chevron {
    display: none;
  }
  .t-title,
  .t-place,
  .t-label {
    min-width: 0;
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .t-tool[open] > summary > .t-title {
    padding-block: 3px;
    white-space: normal;
  }
  :is(.t-tool, .t-subagent > *) > summary > .t-title {
    color: var(--_text);
  }
  .t-place {
    flex-shrink: 100;
    font: 0.9em var(--_mono);
  }
  .t-path:not(.t-chip) {
    padding: 0;
    border: 0;
    background: none;
    color: inherit;
    font: inherit;
    text-align: start;
    cursor: pointer;
  }
  .t-path:not(.t-chip):hover {
    text-decoration: underline;
  }
  .t-chevron {
    flex: none;
    width: 6px;
    height: 6px;
    margin-inline: -1px 3px;
    border: solid;
    border-width: 1.3px 1.3px 0 0;
    opacity: 0.6;
    rotate: 45deg;
    transition: rotate 0.15s;
  }
  .t-chevron:dir(rtl) {
    rotate: 225deg;
  }
  [open] > summary > .t-chevron {
    rotate: 135deg;
  }
  .t-body {
    margin: 2px 0 8px;
    margin-inline-start: 7px;
    padding-inline-start: 16px;
    border-inline-start: 1px solid var(--_border);
    font-size: 0.96em;
  }
  .t-status {
    display: flex;
    flex: none;
    align-items: center;
    gap: 4px;
    margin-inline-start: auto;
    font-size: 0.92em;
  }
  .t-status[data-status='completed'],
  .t-note.t-good {
    color: var(--_success);
  }
  .t-status[data-status='failed'],
  .t-note.t-bad {
    color: var(--_danger);
  }
  .t-status[data-status='requires_action'] {
    color: var(--_warning);
  }
  .t-status[data-status='in_progress'] {
    color: var(--_accent);
    animation: t-spin 0.9s linear infinite;
  }
  .t-title[data-busy]::after {
    content: '…';
  }
  .t-chips {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
  }
  .t-chip > a {
    color: inherit;
  }

  .t-subagent > button {
    position: absolute;
    top: 1px;
    inset-inline-end: 16px;
  }
  .t-subagent:has(> button) > details > summary {
    margin-inline-end: 56px;
  }
  .t-subagent > details > .t-body {
    padding-inline-start: 8px;
  }
  .t-subagent > details > .t-body > p {
    padding-inline: 8px;
  }
  .t-subagent > details > .t-body > .t-rows {
    margin-inline-end: -8px;
  }
  .t-compaction > summary::before,
  .t-compaction > summary::after {
    content: '';
    flex: 1;
    border-top: 1px solid var(--_border);
  }
  @keyframes t-spin {
    to {
      rotate: 1turn;
    }
  }
`;
