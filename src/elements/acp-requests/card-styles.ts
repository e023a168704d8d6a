import { css, type CSSResult } from 'lit';

/** Questions that wait for the user. */
export const cardStyles: CSSResult = css`
  .s-card {
    display: flex;
    flex: none;
    flex-direction: column;
    position: relative;
    gap: 8px;
    margin-bottom: 8px;
    padding: 12px 14px 0;
    border: 1px solid color-mix(in srgb, var(--_accent) 40%, var(--_bg));
    border-radius: calc(var(--_radius) * 1.2);
    background: var(--_bg);
    overflow-wrap: anywhere;
  }
  .s-card:only-child {
    flex-shrink: 1;
    overflow-y: auto;
  }
  .s-card > :is(.s-code, .s-details) {
    flex: none;
  }
  .s-card > :last-child:not(.s-actions, .s-form) {
    margin-bottom: 12px;
  }
  /* The buttons stay in view while a tall card scrolls. */
  .s-card .s-actions {
    position: sticky;
    bottom: 0;
    margin-top: -4px;
    padding: 6px 0 12px;
    background: var(--_bg);
  }
  .s-scope {
    flex-basis: 100%;
    max-height: 4.5em;
    overflow: hidden;
    font-size: 0.86em;
  }
  /* A phone shows no scrollbar, so a shadow says that more lies under the buttons. */
  .s-card .s-actions::before {
    content: '';
    position: absolute;
    inset: -24px -14px 100%;
    border-bottom: 1px solid color-mix(in srgb, var(--_text) 24%, var(--_bg));
    background: linear-gradient(transparent, light-dark(#0000002e, #000000b3));
    opacity: 0;
    pointer-events: none;
  }
  .s-card[data-more] .s-actions::before {
    opacity: 1;
  }
  /* In a short panel a card takes the room of everything but the input and Stop. */
  @container (height < 460px) {
    .s-panel:has(.s-card) .s-body {
      flex-basis: 0;
    }
    .s-dock:has(.s-card) {
      padding-block: 8px;

      & :is(.s-tray, .s-chips),
      & .s-toolbar > :not(.s-round) {
        display: none !important;
      }
      & .s-composer {
        display: flex;
      }
      & .s-field {
        flex: 1;
        max-height: 44px;
      }
    }
  }
  .s-eyebrow {
    display: flex;
    align-items: center;
    gap: 6px;
    margin-bottom: -4px;
    color: var(--_muted);
    font-size: 0.9em;
  }
  .s-eyebrow > .s-icon {
    color: var(--_accent);
  }
  .s-eyebrow > .s-quiet {
    margin: -6px -8px;
  }
  .s-path {
    color: var(--_muted);
    font: 0.86em var(--_mono);
  }
  .s-details {
    max-height: 15em;
    border-radius: var(--_radius);
    overflow: auto;
  }
  .s-method {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 4px 10px;
  }
  .s-method > .s-control {
    flex: 1 1 160px;
    width: 0;
    max-width: 320px;
  }
  .s-command {
    overflow-wrap: anywhere;
    white-space: pre-wrap;
    user-select: all;
  }
  .s-form,
  .s-label {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 10px;
  }
  .s-form {
    grid-template-columns: repeat(auto-fit, minmax(min(220px, 100%), 1fr));
    align-items: start;
  }
  .s-form > :is(.s-actions, .s-check) {
    grid-column: 1 / -1;
  }
  .s-label {
    gap: 3px;
  }
  .s-label > :first-child {
    font-size: 0.93em;
    font-weight: 500;
  }
  .s-control {
    width: 100%;
    height: 32px;
    padding: 0 9px;
    border: 1px solid color-mix(in srgb, var(--_text) 24%, var(--_bg));
    border-radius: calc(var(--_radius) * 0.7);
    background: var(--_bg);
    color: inherit;
    font: inherit;
    scroll-margin-bottom: 56px;
  }
  textarea.s-control {
    height: auto;
    padding-block: 6px;
    resize: vertical;
  }
  .s-checks {
    display: flex;
    flex-wrap: wrap;
    gap: 0 16px;
  }
  .s-check {
    display: flex;
    align-items: center;
    gap: 7px;
    min-height: 24px;
  }
  .s-check input {
    margin: 0;
  }
`;
