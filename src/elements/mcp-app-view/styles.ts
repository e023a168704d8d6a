import { css, type CSSResult } from 'lit';

/** The width of the conversation beside a fullscreen App. */
export const COLUMN_WIDTH: CSSResult = css`clamp(360px, 30%, 480px)`;

export const styles: CSSResult = css`
  * {
    box-sizing: border-box;
  }
  .view {
    all: initial;
    --_wanted: var(--_height, var(--acp-app-height, 320px));
    --_most: var(--acp-app-max-height, 2000px);
    color: var(--_text);
    color-scheme: inherit;
    visibility: inherit;
    font: var(--_size) / 1.5 var(--_font);
  }
  .view,
  [part='stage'] {
    display: flex;
    flex: 1 1 auto;
    flex-direction: column;
    min-height: 0;
  }
  .view.fullscreen {
    min-height: var(--_held);
  }

  [part='stage'] {
    padding: 0;
    border: 0;
    overflow: clip;
    outline: 0;
    color: inherit;
  }
  [part='stage'].bordered,
  [part='stage'][popover],
  .placeholder {
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
    background: var(--_bg);
  }
  [part='stage'][data-mode='fullscreen'] {
    width: 100%;
    height: 100%;
    border: 0;
    border-radius: 0;
  }
  [part='stage'][data-beside] {
    width: calc(100% - ${COLUMN_WIDTH});
    margin-inline: 0 auto;
  }
  [part='stage'][data-mode='pip'] {
    inset: 16px auto auto;
    inset-inline-end: 16px;
    width: min(440px, 100% - 32px);
    height: min(380px, 50%);
    box-shadow: 0 12px 40px rgb(0 0 0 / 28%);
  }
  /* Its transitionend is the only event for a change of the theme's custom properties. */
  [part='stage']::before {
    content: '';
    position: absolute;
    color: var(--_text);
    background-color: var(--_bg);
    outline-color: var(--_accent);
    border-radius: var(--_radius);
    font: var(--_size) var(--_font);
    transition: all 1ms allow-discrete;
  }
  .probe {
    display: none;
    height: var(--_wanted);
    max-height: var(--_most);
    border-radius: var(--_radius);
  }

  .viewport {
    position: relative;
    flex: 1 1 auto;
    height: min(var(--_wanted), var(--_most));
    min-height: 0;
  }
  iframe,
  .loading {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    margin: 0;
    border: 0;
  }
  .loading {
    display: grid;
    place-content: center;
    color: var(--_muted);
    pointer-events: none;
  }

  [part='toolbar'],
  .bar,
  .placeholder,
  .row,
  .actions {
    display: flex;
    gap: 8px;
    align-items: center;
    justify-content: space-between;
  }
  /* Shown above the App, but after it for the keyboard, so that Tab leads into the App first. */
  [part='toolbar'] {
    order: -1;
    gap: 2px;
    min-height: 30px;
    padding-block: 2px;
    padding-inline: 12px 2px;
    color: var(--_muted);
    font-size: 0.9em;
    font-weight: 500;
  }
  :is(.bordered, [popover]) > [part='toolbar'] {
    border-bottom: 1px solid var(--_border);
    background: var(--_surface);
  }
  bdi {
    flex: 1 1 0;
  }
  bdi,
  .note {
    min-width: 0;
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .note {
    padding-inline: 8px;
    font-weight: 400;
  }
  .note[part='notice'] {
    color: var(--_warning);
    font-weight: 500;
  }
  .placeholder {
    padding-block: 6px;
    padding-inline: 12px 6px;
    color: var(--_muted);
  }

  .requests {
    flex: none;
    padding-inline: 8px;
  }
  [part='stage']:has(.note[part]) .requests:not(:empty) {
    padding-top: 8px;
  }
  .requests > * > * {
    max-width: var(--_width);
    max-height: 70dvh;
    margin-inline: auto;
  }

  /* A tall App must not push its question out of sight. */
  .dialogs {
    position: sticky;
    bottom: 0;
  }
  [part='confirm'],
  .bar,
  [part='problem'] {
    padding: 12px;
    background: var(--_surface);
    overflow-wrap: anywhere;
  }
  [part='confirm'],
  .bar,
  .viewport:not([hidden]) ~ [part='problem'] {
    border-top: 1px solid var(--_border);
  }
  [part='confirm'],
  [part='problem'] {
    display: grid;
    gap: 8px;
  }
  .bar {
    padding-block: 6px;
  }
  .bar span {
    max-height: 4.5em;
    overflow: hidden;
  }
  .row {
    flex-wrap: wrap;
    align-items: start;
  }
  .row p {
    flex: 1 1 16em;
    margin: 0;
  }
  .row span,
  .label {
    display: block;
    color: var(--_muted);
  }
  .row strong {
    color: var(--_danger);
  }
  .label {
    margin-bottom: -4px;
    font-size: 0.85em;
  }
  strong {
    font-weight: 600;
  }
  .text {
    max-height: 12em;
    padding: 8px 10px;
    border: 1px solid var(--_border);
    border-radius: calc(var(--_radius) * 0.6);
    background: var(--_bg);
    overflow: auto;
    white-space: pre-wrap;
  }
  .text:focus-visible {
    outline: 2px solid var(--_accent);
  }
  .actions {
    justify-content: end;
  }
`;
