import { css, type CSSResult } from 'lit';

/** The plan, docked above the composer. */
export const planStyles: CSSResult = css`
  .s-plan > summary {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 34px;
    padding-inline: 8px 12px;
    list-style: none;
    cursor: pointer;
  }
  .s-plan:not([open]) > summary > .s-icon {
    rotate: 180deg;
  }
  .s-plan[open] .s-current {
    display: none;
  }
  .s-steps {
    max-height: 9.5em;
    padding: 0 8px 8px;
    overflow-y: auto;
  }
  .s-step {
    display: flex;
    gap: 8px;
    padding: 2px 0;
    overflow-wrap: anywhere;
  }
  .s-step .s-icon {
    display: block;
    margin-top: 2px;
    color: var(--_muted);
  }
  .s-step[data-status='in_progress'] .s-icon {
    color: var(--_accent);
  }
  .s-step[data-status='completed'] {
    color: var(--_muted);
  }
  .s-step[data-status='completed'] .s-icon {
    color: var(--_success);
  }
`;
