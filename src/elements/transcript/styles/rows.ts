import { css, type CSSResult } from 'lit';

export const rowStyles: CSSResult = css`
  [class^='t-'] {
    box-sizing: border-box;
  }
  [data-skip],
  [data-unseen] {
    display: block;
    content-visibility: auto;
  }
  .t-column {
    max-width: var(--_width);
    margin: auto;
    padding-top: 6px;
    line-height: 1.6;
    overflow-wrap: anywhere;
    overflow-anchor: none;
  }
  .t-reading {
    overflow-anchor: auto;
  }
  .t-chapter,
  .t-section,
  .t-group {
    display: flow-root;
    contain-intrinsic-block-size: auto 1000px;
  }
  .t-section {
    contain-intrinsic-block-size: auto 8000px;
  }
  .t-chapter {
    contain-intrinsic-block-size: auto 64000px;
  }
  .t-row,
  .t-app {
    position: relative;
    padding: 6px 16px;
  }
  .t-row:not([data-kind]) {
    height: 62px;
  }
  .t-row:is([data-kind='tool'], [data-kind='thought'], [data-kind='subagent']) {
    padding-block: 0;
  }
  .t-row[data-kind='user'] {
    padding-block: 14px 10px;
  }
  .t-row[data-kind='turn-end'] {
    padding-block: 3px;
  }
  .t-app {
    padding-bottom: 10px;
  }
  .t-column .s-unseen {
    user-select: none;
  }
  :is(.t-column, .t-stack, .t-markdown, .t-jump) :focus-visible {
    outline: 2px solid var(--_accent);
    outline-offset: -2px;
  }
  .t-stack {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
  }
  .t-plain {
    margin: 0;
    white-space: pre-wrap;
  }
  .t-bubble .t-plain {
    unicode-bidi: plaintext;
  }
  .t-quiet {
    color: var(--_muted);
  }

  .t-prompt {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    justify-items: end;
    gap: 4px;
  }
  .t-bubble {
    max-width: 88%;
    padding: 8px 14px;
    border-radius: calc(var(--_radius) * 1.5);
    background: var(--_hover);
  }
  .t-prompt > [part='edit'] {
    grid-area: 1 / 1;
    align-self: end;
    margin-inline-end: 2px;
    opacity: 0;
  }
  .t-prompt:has(> [part='edit']) {
    grid-template-columns: minmax(12%, 1fr) minmax(0, auto);
    column-gap: 0;
  }
  .t-prompt:has(> [part='edit']) > :is(.t-bubble, .t-from) {
    grid-column: 2;
    max-width: 100%;
  }
  .t-prompt:is(:hover, :focus-within) > [part='edit'] {
    opacity: 1;
  }
  @media (hover: none) {
    .t-prompt > [part='edit'] {
      opacity: 1;
    }
  }
  [part='origin'] + .t-bubble {
    background: color-mix(in srgb, var(--_accent) 12%, var(--_bg));
  }
  .t-from {
    display: flex;
    align-items: center;
    gap: 6px;
    color: var(--_muted);
    font-size: 0.86em;
  }
  .t-outlet,
  .t-outlet::slotted(*) {
    display: block;
  }
  .t-row > .t-outlet[data-custom] {
    padding-block: 6px;
  }
  .t-actions {
    position: absolute;
    inset-inline-end: 16px;
    bottom: 2px;
    display: flex;
    flex-wrap: wrap;
    border-radius: calc(var(--_radius) * 0.6);
    background: var(--_bg);
    opacity: 0;
  }
  .t-reply:hover > .t-actions,
  .t-actions:focus-within {
    opacity: 1;
  }
  /* The page's actions, and the button of a reply that ends its turn, show without hovering. */
  .t-actions[data-shown],
  .t-row:has(+ [data-kind='turn-end']) > .t-reply > .t-actions {
    position: static;
    margin: 2px -5px -8px;
    background: none;
    opacity: 1;
  }
  .t-action {
    display: grid;
    place-content: center;
    min-width: 26px;
    height: 26px;
    padding: 0 5px;
    border: 0;
    border-radius: calc(var(--_radius) * 0.6);
    background: none;
    color: var(--_muted);
    font: 0.86em var(--_font);
    cursor: pointer;
    user-select: none;
  }
  .t-action:hover {
    background: var(--_hover);
    color: var(--_text);
  }
  .t-action > :is(svg, img) {
    width: 16px;
    height: 16px;
  }
  .t-aside > summary {
    width: fit-content;
    padding-block: 3px;
    color: var(--_muted);
    font-size: 0.9em;
    cursor: pointer;
  }
  .t-aside > pre {
    max-height: 16em;
    margin: 0;
    overflow: auto;
    font: 0.86em/1.5 var(--_mono);
    white-space: pre-wrap;
  }
  .t-chip {
    display: inline-flex;
    align-items: center;
    justify-self: start;
    gap: 6px;
    max-width: 100%;
    min-height: 26px;
    padding: 2px 9px;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 0.7);
    background: var(--_bg);
    color: var(--_text);
    font: 0.9em/1.4 var(--_font);
    text-align: start;
  }
  button.t-chip:hover {
    background: var(--_hover);
    cursor: pointer;
  }
  .t-callout {
    --_tone: var(--_muted);
    display: flex;
    gap: 10px;
    padding: 8px 12px;
    border: 1px solid color-mix(in srgb, var(--_tone) 22%, var(--_bg));
    border-radius: var(--_radius);
    background: color-mix(in srgb, var(--_tone) 5%, var(--_bg));
    font-size: 0.93em;
  }
  .t-callout[data-severity='warning'] {
    --_tone: var(--_warning);
  }
  .t-callout[data-severity='error'] {
    --_tone: var(--_danger);
  }
  .t-callout[part='turn-end'] {
    margin-top: 6px;
  }
  .t-callout > svg {
    height: 1lh;
    color: var(--_tone);
  }
  .t-callout > div {
    min-width: 0;
  }

  .t-foot {
    height: 28px;
    padding-inline: 16px;
  }
  .t-foot > span,
  .t-foot:not([data-retry]) > button {
    display: none;
  }
  .t-foot[data-retry]:has(button) {
    height: 46px;
    padding-top: 6px;
  }
  .t-foot[data-working] > span {
    display: flex;
    gap: 4px;
    padding-top: 8px;
  }
  .t-foot i {
    width: 6px;
    height: 6px;
    border-radius: 50%;
    background: var(--_muted);
    animation: t-pulse 0.6s infinite alternate;
  }
  .t-foot i:nth-child(2) {
    animation-delay: 0.2s;
  }
  .t-foot i:nth-child(3) {
    animation-delay: 0.4s;
  }
  .t-jump {
    position: sticky;
    bottom: 0;
    height: 0;
    overflow-anchor: none;
  }
  .t-jump > button {
    position: absolute;
    bottom: 10px;
    left: calc(50% - 16px);
    display: grid;
    place-content: center;
    width: 32px;
    height: 32px;
    border: 1px solid var(--_border);
    border-radius: 50%;
    background: var(--_bg);
    color: var(--_text);
    box-shadow: 0 2px 10px rgb(0 0 0 / 14%);
    cursor: pointer;
  }
  @keyframes t-pulse {
    to {
      opacity: 0.25;
    }
  }
  @media (prefers-reduced-motion: reduce) {
    .t-status,
    .t-foot i,
    .t-chevron {
      animation: none !important;
      transition: none !important;
    }
  }
  @media print {
    [data-skip],
    [data-unseen] {
      content-visibility: visible;
    }
  }
`;
