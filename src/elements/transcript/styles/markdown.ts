import { css, type CSSResult } from 'lit';

/** Blocks have a margin only above, since margins do not collapse through a skippable group. */
export const markdownStyles: CSSResult = css`
  .t-markdown {
    overflow-wrap: anywhere;

    & :where(p, ul, ol, blockquote, .t-box, .t-table, .t-outlet) {
      margin: 0.75em 0 0;
    }
    & :where(h1, h2, h3, h4, h5, h6) {
      margin: 1.2em 0 0;
      font-size: 1em;
      font-weight: 650;
      line-height: 1.3;
    }
    & :where(p:not(.t-plain)) {
      white-space: pre-line;
    }
    & h1 {
      font-size: 1.4em;
    }
    & h2 {
      font-size: 1.2em;
    }
    & h3 {
      font-size: 1.07em;
    }
    & :where(ul, ol) {
      padding-inline-start: 1.7em;
    }
    & ol {
      padding-inline-start: 2em;
    }
    & ol[data-skip],
    & ol:has(+ ol[data-skip]) {
      padding-inline-start: 3.4em;
    }
    & li,
    & li > :where(p, ul, ol) {
      margin-top: 0.2em;
    }
    & .t-loose > li,
    & .t-loose > li > p {
      margin-top: 0.6em;
    }
    & > :first-child,
    & :is(li, blockquote, .t-outlet) > :first-child,
    & .t-task > input + p,
    & :is(ul, ol)[data-skip] {
      margin-top: 0;
    }
    & li::marker {
      color: var(--_muted);
    }
    & .t-task {
      list-style: none;
    }
    & .t-task > input {
      float: inline-start;
      margin: 0.35em 0 0;
      margin-inline-start: -1.5em;
    }
    & blockquote {
      padding-inline-start: 1em;
      border-inline-start: 3px solid var(--_border);
      color: var(--_muted);
    }
    & .t-alert {
      --_tone: light-dark(#0b5fc0, #7db7ff);
      border-color: var(--_tone);
      color: inherit;

      &[data-kind='tip'] {
        --_tone: var(--_success);
      }
      &[data-kind='important'] {
        --_tone: light-dark(#7638d0, #c7a6ff);
      }
      &[data-kind='warning'] {
        --_tone: var(--_warning);
      }
      &[data-kind='caution'] {
        --_tone: var(--_danger);
      }
      & > :first-child {
        display: flex;
        align-items: center;
        gap: 6px;
        color: var(--_tone);
        font-weight: 600;
      }
      & > :nth-child(2) {
        margin-top: 0.2em;
      }
    }
    & .t-footnotes {
      padding-top: 0.5em;
      border-top: 1px solid var(--_border);
      color: var(--_muted);
      font-size: 0.9em;

      & p:has(+ button) {
        display: inline;
      }
    }
    & sup {
      line-height: 0;
    }
    & button[data-note] {
      padding: 0 0.25em;
      border: 0;
      background: none;
      color: var(--_accent);
      font: inherit;
      line-height: 1;
      cursor: pointer;
    }
    & [data-joined] {
      margin-top: -1lh;
    }
    & [data-joined]::before {
      content: '\\200b';
      padding-inline-start: var(--_indent, 0);
      white-space: pre-wrap;
    }
    & [data-joined='spaced']::before {
      content: '\\200b\\20';
    }
    & hr {
      margin: 1.2em 0;
      border: 0;
      border-top: 1px solid var(--_border);
    }
    & a {
      color: var(--_accent);
      text-underline-offset: 0.15em;
    }
    & strong {
      font-weight: 620;
    }
    & img {
      max-width: 100%;
      border-radius: calc(var(--_radius) * 0.6);
    }
    & :not(pre) > code {
      padding: 0.1em 0.35em;
      border-radius: 0.35em;
      background: var(--_hover);
      font: 0.88em var(--_mono);
      white-space: pre-wrap;
      font-variant-ligatures: none;
    }
  }
  .t-output p {
    white-space: pre-wrap;
  }
  .t-path {
    text-decoration: underline dotted var(--_muted);
    text-underline-offset: 0.2em;
  }

  .t-table {
    overflow-x: auto;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);

    & table {
      width: 100%;
      border-spacing: 0;
      font-size: 0.95em;
      overflow-wrap: normal;
    }
    & thead {
      background: var(--_surface);
    }
    & :is(th, td) {
      padding: 6px 12px;
      vertical-align: top;
    }
    & table:not(.t-long) th {
      box-sizing: content-box;
      min-width: var(--_least);
    }
    & th {
      font-weight: 600;
    }
    & th:not([align]) {
      text-align: start;
    }
    & tbody td {
      border-top: 1px solid var(--_border);
    }
    & .t-long,
    & .t-long > * {
      display: block;
      overflow-wrap: anywhere;
    }
    & .t-long tr {
      display: grid;
      grid-template-columns: var(--_columns);
    }
  }
`;
