import { css, type CSSResult } from 'lit';

/** Files and App context in the composer. */
export const chipStyles: CSSResult = css`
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
`;
