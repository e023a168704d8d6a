import { css, type CSSResult } from 'lit';

/** The size never comes from the content, so nothing that loads later moves the page. */
export const shellStyles: CSSResult = css`
  :host {
    display: block;
    contain: size layout;
    contain-intrinsic-size: 280px 600px;
  }
  .s-header {
    position: relative;
    display: flex;
    flex: none;
    align-items: center;
    gap: 2px;
    height: 46px;
    padding-inline: 16px 8px;
    border-bottom: 1px solid var(--_border);
  }
  .s-dot {
    flex: none;
    width: 8px;
    height: 8px;
    border-radius: 50%;
    background: var(--_warning);
  }
  .s-dot[data-status='idle'] {
    background: var(--_muted);
  }
  .s-dot[data-status='ready'] {
    background: light-dark(#17a765, #4fd18f);
  }
  .s-dot[data-status='running'] {
    background: var(--_accent);
  }
  .s-dot[data-status='error'] {
    background: var(--_danger);
  }
  /* Not while a turn runs: an animation has the page restyled for each frame of the stream. */
  .s-dot[data-status$='connecting'] {
    animation: s-pulse 0.8s infinite alternate;
  }
  @keyframes s-pulse {
    to {
      opacity: 0.3;
    }
  }
  .s-name {
    padding: 0 8px;
    font-weight: 600;
  }
  .s-body {
    position: relative;
    flex: 1 0 20%;
    min-height: 0;
  }
  .s-transcript,
  .s-empty {
    position: absolute;
    inset: 0;
    overflow: hidden auto;
  }
  .s-empty {
    display: grid;
    place-content: safe center;
    justify-items: center;
    gap: 14px;
    padding: 20px;
    text-align: center;
  }
  .s-mark {
    display: grid;
    padding: 11px;
    border-radius: calc(var(--_radius) * 1.4);
    background: color-mix(in srgb, var(--_accent) 11%, var(--_bg));
    color: var(--_accent);
  }
  :is(.s-mark, .s-launcher) .s-icon {
    width: 24px;
    height: 24px;
    stroke-width: 1.2;
  }
  .s-greeting {
    font-size: 1.45em;
    font-weight: 600;
    letter-spacing: -0.015em;
  }
  .s-starters {
    display: flex;
    flex-wrap: wrap;
    justify-content: center;
    gap: 8px;
    max-width: 560px;
    margin-top: 4px;
  }
  /* A page's reset of all buttons would beat these. A button with a class is the page's to style. */
  .s-starters::slotted(button:not([class])) {
    margin: 0 !important;
    padding: 7px 14px !important;
    border: 1px solid var(--_border) !important;
    border-radius: calc(var(--_radius) * 1.8) !important;
    background: var(--_bg) !important;
    color: var(--_text) !important;
    font: 0.93em/1.4 var(--_font) !important;
    cursor: pointer !important;
  }
  .s-starters::slotted(button:not([class]):hover) {
    background: var(--_hover) !important;
  }
  .s-dock {
    position: relative;
    display: flex;
    flex-direction: column;
    width: 100%;
    max-width: var(--_width);
    min-height: 0;
    margin: 0 auto;
    padding: 0 16px 14px;
  }
  .s-cards {
    display: flex;
    flex-direction: column;
    overflow-y: auto;
  }
  .s-problem {
    display: flex;
    gap: 10px;
    margin-bottom: 8px;
    padding: 10px 12px;
    border: 1px solid color-mix(in srgb, var(--_tone) 28%, var(--_bg));
    border-radius: var(--_radius);
    background: color-mix(in srgb, var(--_tone) 5%, var(--_bg));
    overflow-wrap: anywhere;
    --_tone: var(--_danger);
  }
  .s-problem[data-mild] {
    --_tone: var(--_warning);
  }
  .s-problem > .s-icon {
    margin-top: 3px;
    color: var(--_tone);
  }
  .s-problem > .s-quiet {
    align-self: start;
    margin: -4px -6px;
  }
  .s-problem :is(.s-code, .s-actions) {
    margin-top: 8px;
  }
  .s-problem .s-code {
    max-height: 8em;
    background: var(--_bg);
  }
  .s-title {
    font-weight: 550;
  }
  .s-composer {
    position: relative;
    flex: none;
    border: 1px solid color-mix(in srgb, var(--_text) 18%, var(--_bg));
    border-radius: calc(var(--_radius) * 1.4);
    background: light-dark(var(--_bg), var(--_surface));
    box-shadow: 0 2px 10px #0000000d;
    transition: border-color 0.15s;
  }
  .s-composer:has(.s-input:focus),
  [data-dropping] .s-composer {
    border-color: color-mix(in srgb, var(--_accent) 75%, var(--_bg));
    box-shadow: 0 0 0 3px color-mix(in srgb, var(--_accent) 9%, transparent);
  }
  /* An unseen copy of the text gives the field its height. */
  .s-field {
    position: relative;
    max-height: 13em;
    overflow: hidden;
  }
  .s-field::after {
    content: attr(data-text) ' ';
    display: block;
    visibility: hidden;
  }
  .s-field::after,
  .s-input {
    padding: 12px 14px 4px;
    font: inherit;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .s-field .s-input.s-input {
    position: absolute;
    inset: 0;
    width: 100%;
    margin: 0;
    border: 0;
    outline: 0;
    background: none;
    color: inherit;
    resize: none;
  }
  .s-input::placeholder {
    color: var(--_muted);
  }
  /* iOS zooms the page for a field with smaller text. */
  @media (pointer: coarse) {
    .s-field {
      font-size: max(1em, 16px);
    }
  }
  .s-toolbar {
    display: flex;
    align-items: center;
    gap: 2px;
    height: 44px;
    padding: 0 7px;
  }
  .s-round {
    margin-inline-start: 4px;
    padding: 0;
    border-radius: var(--_radius);
  }
  .s-round .s-icon {
    stroke-width: 1.8;
  }
  .s-stop .s-icon {
    fill: currentColor;
  }

  :host([layout='floating']) {
    position: fixed;
    z-index: 1000;
    inset-block-end: 20px;
    inset-inline-end: 20px;
    width: 52px;
    height: 52px;
  }
  :host([layout='floating']) .s-panel {
    inset: auto;
    bottom: calc(100% + 12px);
    inset-inline-end: 0;
    width: min(var(--acp-panel-width, 420px), 100vw - 40px);
    height: min(var(--acp-panel-height, 680px), 100dvh - 104px);
    box-shadow: 0 16px 48px #0003;
  }
  .s-launcher {
    position: absolute;
    inset: 0;
    display: grid;
    place-items: center;
    border-radius: 50%;
    background: var(--_accent);
    color: var(--_on-accent);
    box-shadow: 0 4px 16px #0004;
    cursor: pointer;
  }
  .s-launcher.s-launcher {
    outline-offset: 3px;
  }
  .s-launcher[data-asking]::after {
    content: '';
    position: absolute;
    inset: 0 0 auto auto;
    padding: 5px;
    border: 2px solid var(--_bg);
    border-radius: 50%;
    background: #f59e0b;
  }
`;
