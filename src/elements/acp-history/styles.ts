import { css, type CSSResult } from 'lit';

export const historyStyles: CSSResult = css`
  .s-header .s-menu[part='history'] {
    width: min(420px, 100% - 16px);
    max-height: min(480px, 100cqh - 70px);
    overscroll-behavior: contain;
    scroll-padding-top: 44px;
  }
  .s-history-bar {
    position: sticky;
    z-index: 1;
    top: 0;
    display: flex;
    align-items: center;
    gap: 4px;
    padding: 4px;
  }
  .s-menu .s-history-bar {
    top: -5px;
    background: light-dark(var(--_bg), var(--_surface));
  }
  .s-history .s-history-bar {
    position: static;
  }
  .s-history-bar [aria-pressed='true'] .s-icon {
    color: var(--_accent);
    fill: currentColor;
  }
  :is(.s-history-bar, .s-row) > .s-text {
    height: 32px;
    padding: 0 9px;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 0.7);
    background: var(--_bg);
    color: inherit;
    font: inherit;
  }
  .s-history-bar .s-text::placeholder {
    color: var(--_muted);
  }
  .s-day {
    padding: 10px 9px 3px;
    font-size: 0.86em;
    font-weight: 600;
  }
  .s-row {
    position: relative;
    min-height: 34px;
  }
  .s-row > .s-item:hover {
    background: none;
  }
  .s-row[data-status='unread'] bdi {
    font-weight: 600;
  }
  .s-time {
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  .s-activity {
    color: var(--_accent);
    font-size: 0.86em;
    font-weight: 500;
    white-space: nowrap;
  }
  .s-activity::before {
    content: '';
    display: inline-block;
    box-sizing: border-box;
    width: 8px;
    height: 8px;
    margin-inline-end: 5px;
    border: 4px solid;
    border-radius: 50%;
  }
  .s-activity[data-status='running']::before {
    border-width: 1.5px;
  }
  .s-activity[data-status='needs-user'] {
    color: var(--_warning);
  }
  .s-activity[data-status='unread'] {
    color: var(--_success);
  }
  .s-row-tools {
    display: flex;
    flex: none;
  }
  .s-row [part='history-stop'] .s-icon {
    fill: currentColor;
  }
  /* They cover the time or the mark, so that a narrow list has room for titles. */
  @media (hover: hover) {
    .s-row-tools {
      position: absolute;
      inset-inline-end: 0;
      border-radius: inherit;
      background: var(--_hover);
    }
    .s-row-tools:has(+ button) {
      inset-inline-end: 30px;
    }
    .s-row:not(:hover) .s-row-tools:not(:focus-within) {
      opacity: 0;
    }
  }
  @media (pointer: coarse) {
    .s-time {
      display: none;
    }
    /* Safari zooms in on a smaller field. */
    :is(.s-history-bar, .s-row) > .s-text {
      font-size: max(1em, 16px);
    }
  }
`;
