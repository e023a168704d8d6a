import { css, type CSSResult } from 'lit';

/** Diffs and terminals. */
export const panelStyles: CSSResult = css`
  .t-note {
    flex: none;
    color: var(--_muted);
  }
  :is(.t-tool, [part='resource']) .t-code > pre,
  :is(.t-diff, .t-terminal) > pre {
    max-height: 26em;
  }
  .t-verbatim .t-code > pre {
    max-height: 26em;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .t-verbatim .t-code pre :is(code > span, span[data-skip]) {
    width: auto;
  }
  .t-subagent > .t-callout {
    margin-bottom: 6px;
  }
  :is(.t-diff, .t-terminal) > .t-bar {
    border-bottom: 1px solid var(--_border);
  }
  :is(.t-diff, .t-terminal) .t-label {
    color: var(--_text);
    font-family: var(--_mono);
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
  .t-line:not([data-number]) {
    grid-template-columns: 0 3ch 1fr;
  }
  .t-invisible::before,
  .t-line [data-note]::after {
    content: attr(data-name) attr(data-note);
    padding-inline: 2px;
    color: var(--_muted);
  }
  .t-line [data-note]::after {
    margin-inline-start: 1ch;
    font: italic 0.95em var(--_font);
  }
  /* A direction override inside it ends there. */
  .t-invisible {
    display: inline-block;
  }
  [data-space]::before {
    content: attr(data-space) / '';
    display: inline-block;
    width: 0;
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
`;
