import { css, type CSSResult } from 'lit';

/** Drop-downs and their rows. */
export const menuStyles: CSSResult = css`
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
  #s-completions {
    width: 100%;
  }
  .s-composer:not(:focus-within) #s-completions {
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
  .s-option {
    display: flex;
    align-items: center;
    justify-content: space-between;
    gap: 12px;
    padding-inline-start: 9px;
  }
`;
