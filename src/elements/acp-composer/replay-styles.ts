import { css, type CSSResult } from 'lit';

/** The controls of a recording. */
export const replayStyles: CSSResult = css`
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
