import { css, type CSSResult } from 'lit';

/** The box around code, its copy button and its colours. */
export const codeStyles: CSSResult = css`
  .t-box {
    overflow: clip;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
    background: var(--_surface);
    color: var(--_text);
  }
  .t-bar {
    display: flex;
    align-items: center;
    gap: 8px;
    height: 32px;
    padding-inline: 12px 3px;
    color: var(--_muted);
    font-size: 0.86em;
  }
  .t-label {
    flex: 1;
  }
  .t-box > pre {
    margin: 0;
    padding: 0 12px 10px;
    overflow: auto;
    font: 0.88em/1.55 var(--_mono);
    font-variant-ligatures: none;
    tab-size: 4;
  }
  .t-box :is(code, samp) {
    display: block;
    font: inherit;
  }
  .t-code code > span,
  .t-code pre span[data-skip] {
    display: block;
    width: max-content;
    min-width: 100%;
  }

  .t-copy {
    display: flex;
    flex: none;
    align-items: center;
    gap: 2px;
    color: var(--_muted);
    user-select: none;
  }
  .t-bar > .t-copy {
    flex-direction: row-reverse;
  }
  .t-copy > button {
    display: grid;
    place-content: center;
    width: 26px;
    height: 26px;
    padding: 0;
    border: 0;
    border-radius: calc(var(--_radius) * 0.6);
    background: none;
    color: inherit;
    cursor: pointer;
  }
  .t-copy > button:hover {
    background: var(--_hover);
    color: var(--_text);
  }
  .t-copy > span {
    font-size: calc(var(--_size) * 0.86);
  }
  /* Two boxes in place of an SVG, which weighs far more in a conversation with thousands of these.
     A transform or a clip path here would double the cost of painting a stream. */
  .t-copy > button::before,
  .t-copy > button::after {
    content: '';
    grid-area: 1 / 1;
    width: 6px;
    height: 6px;
    border: 1px solid;
    border-radius: 2px;
    margin: 4px 0 0 4px;
  }
  .t-copy > button::before {
    margin: 0;
    border-width: 1px 0 0 1px;
    border-radius: 3px 0 0;
    padding: 0 1px 1px 0;
  }

  .t-is-comment,
  .t-is-quote,
  .t-is-meta {
    color: var(--_muted);
  }
  .t-is-keyword,
  .t-is-doctag,
  .t-is-selector-tag {
    color: light-dark(#8626c4, #d3a4ff);
  }
  .t-is-string,
  .t-is-regexp,
  .t-is-addition {
    color: var(--_success);
  }
  .t-is-number,
  .t-is-literal,
  .t-is-symbol,
  .t-is-bullet,
  .t-is-variable {
    color: light-dark(#a8460b, #ffb783);
  }
  .t-is-title,
  .t-is-section,
  .t-is-name,
  .t-is-selector-class,
  .t-is-selector-id {
    color: light-dark(#1d54c9, #8fb8ff);
  }
  .t-is-type,
  .t-is-built_in,
  .t-is-attr,
  .t-is-attribute {
    color: light-dark(#0b6a7a, #7bd7e6);
  }
  .t-is-deletion {
    color: var(--_danger);
  }
  .t-is-subst {
    color: var(--_text);
  }
`;
