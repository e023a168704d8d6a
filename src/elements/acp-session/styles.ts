import { css, type CSSResult } from 'lit';

/** The size never comes from the content, so nothing that loads later moves the page. */
export const sessionStyles: CSSResult = css`
  :host {
    display: block;
    contain: size layout;
    contain-intrinsic-size: 280px 600px;
  }
  :host([layout='custom']) {
    contain: none;
  }
  /* The elements of the default arrangement. */
  .s-panel > :not([class]),
  .s-dock > :not([class], slot),
  .s-toolbar > :not([class], slot) {
    display: contents;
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

  :host([layout='floating']) {
    position: fixed;
    z-index: 1000;
    inset-block-end: 20px;
    inset-inline-end: 20px;
    width: 52px;
    height: 52px;
  }
  :host([layout='floating']) .s-panel {
    z-index: 1;
    inset: var(--_panel-top, auto) auto var(--_panel-bottom, calc(100% + 12px));
    inset-inline-end: var(--_panel-end, 0);
    width: min(var(--acp-panel-width, 420px), 100vw - 40px);
    height: min(var(--acp-panel-height, 680px), var(--_panel-room, 100dvh - 104px));
    overflow: hidden;
    overscroll-behavior: contain;
    box-shadow: 0 16px 48px #0003;
  }
  /* Floating only: inline, scroll chaining must stay, or the element would trap the page's scroll. */
  :host([layout='floating']) :is(.s-transcript, .s-empty) {
    overscroll-behavior: contain;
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
  .s-launcher .s-icon {
    width: 24px;
    height: 24px;
    stroke-width: 1.2;
  }
  .s-launcher.s-launcher {
    outline-offset: 3px;
  }
  .s-header [part='history-button'] {
    position: relative;
  }
  .s-badge {
    position: absolute;
    inset-block-start: -2px;
    inset-inline-end: -2px;
    min-width: 18px;
    padding: 0 3px;
    border: 2px solid var(--_bg);
    border-radius: 9px;
    background: var(--_success);
    color: var(--_bg);
    font: 600 10px/14px var(--_font);
    text-align: center;
  }
  .s-badge[data-status='needs-user'] {
    background: #f59e0b;
    color: #1c1d22;
  }
  .s-badge[data-status='running'] {
    min-width: 0;
    margin: 3px;
    padding: 4px;
    background: var(--_accent);
  }
`;
