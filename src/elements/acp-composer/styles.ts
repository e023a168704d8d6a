import { css, type CSSResult } from 'lit';

export const contentStyles: CSSResult = css`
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
  .s-composer[data-dropping],
  [data-dropping] .s-composer {
    border-color: color-mix(in srgb, var(--_accent) 75%, var(--_bg));
    box-shadow: 0 0 0 3px color-mix(in srgb, var(--_accent) 9%, transparent);
  }
  /* A hidden copy of the text sizes the field, since a textarea does not grow. */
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
`;

export const ownStyles: CSSResult = css`
  .s-root {
    container-type: inline-size;
    contain-intrinsic-inline-size: 280px;
  }
`;
