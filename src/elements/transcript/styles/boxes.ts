import { css, type CSSResult } from 'lit';

/** Code, diffs and terminals. */
export const boxStyles: CSSResult = css`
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
  .t-note {
    flex: none;
    color: var(--_muted);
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
  .t-code pre span[data-skip] {
    width: max-content;
    min-width: 100%;
  }
  :is(.t-tool, [part='resource']) .t-code > pre,
  :is(.t-diff, .t-terminal) > pre {
    max-height: 26em;
  }
  :is(.t-diff, .t-terminal) > .t-bar {
    border-bottom: 1px solid var(--_border);
  }
  :is(.t-diff, .t-terminal) .t-label {
    color: var(--_text);
    font-family: var(--_mono);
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
  .t-copy svg {
    width: 14px;
  }

  .t-diff > pre {
    padding: 0;
    background: var(--_bg);
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .t-line {
    display: grid;
    grid-template-columns: 5ch 3ch 1fr;
    padding-right: 8px;
    text-decoration: none;
  }
  .t-line::before,
  .t-line::after {
    content: attr(data-number) / '';
    order: -1;
    color: var(--_muted);
    text-align: right;
    white-space: pre;
  }
  .t-line::after {
    content: attr(data-sign);
    color: var(--_tone);
    text-align: center;
  }
  ins.t-line {
    --_tone: var(--_success);
    --_tint: #22c55e;
  }
  del.t-line {
    --_tone: var(--_danger);
    --_tint: #f43f5e;
  }
  :is(ins, del).t-line {
    background: color-mix(in srgb, var(--_tint) 11%, var(--_bg));
  }
  .t-line mark {
    border-radius: 2px;
    background: color-mix(in srgb, var(--_tint) 30%, var(--_bg));
    color: inherit;
  }
  .t-gap {
    display: block;
    height: 10px;
    border-block: 1px dashed var(--_border);
    background: var(--_surface);
  }

  /* A reversed column starts scrolled to its end, and stays there as output comes. */
  .t-terminal > pre {
    display: flex;
    flex-direction: column-reverse;
    padding-top: 8px;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  /* A program's colours keep their hue, at a lightness that reads on this theme. */
  .t-ansi-fg {
    color: light-dark(
      oklch(from var(--_fg) min(l, 0.48) min(c, 0.15) h),
      oklch(from var(--_fg) max(l, 0.78) min(c, 0.14) h)
    );
  }
  .t-ansi-bg {
    background: color-mix(in srgb, var(--_tint) 20%, transparent);
    color: inherit;
  }
  .t-ansi-bold {
    font-weight: 700;
  }
  .t-ansi-dim {
    color: var(--_muted);
  }
  .t-ansi-italic,
  .t-is-emphasis {
    font-style: italic;
  }
  .t-ansi-underline {
    text-decoration: underline;
  }
  .t-ansi-strikethrough {
    text-decoration: line-through;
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
