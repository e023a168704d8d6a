import { css, type CSSResult } from 'lit';

export const devtoolsStyles: CSSResult = css`
  .s-bar {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
    padding: 7px;
    border-bottom: 1px solid var(--_border);
  }
  .s-count {
    color: var(--_muted);
    font-size: 0.86em;
    font-weight: 400;
    font-variant-numeric: tabular-nums;
  }
  .s-filter {
    flex: 1 1 110px;
    min-width: 0;
    padding: 0 9px;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 0.7);
    background: var(--_surface);
    color: inherit;
    font: 0.93em var(--_font);
  }
  .s-filter::placeholder {
    color: var(--_muted);
  }
  .s-red {
    padding: 4px;
    border-radius: 50%;
    background: #e5484d;
  }
  .s-log {
    flex: 1;
    overflow-y: auto;
  }
  .s-said {
    padding: 20px;
    text-align: center;
  }
  .s-message {
    border-bottom: 1px solid var(--_surface);
  }
  .s-message > summary {
    display: flex;
    align-items: center;
    gap: 9px;
    padding: 4px 14px;
    font: 0.86em/1.5 var(--_mono);
    list-style: none;
    cursor: pointer;
  }
  .s-message > summary:hover,
  .s-message[open] {
    background: var(--_surface);
  }
  .s-message .s-icon {
    display: block;
    width: 13px;
    height: 13px;
  }
  .s-message .s-code {
    max-height: 20em;
    padding: 2px 14px 10px;
  }
  [data-way='in'] {
    color: var(--_success);
  }
  [data-way='out'] {
    color: var(--_accent);
  }
  .s-time,
  .s-about {
    color: var(--_muted);
  }
  [data-failed] .s-about {
    color: var(--_danger);
  }
  @container (width < 420px) {
    .s-time {
      display: none;
    }
  }
`;
