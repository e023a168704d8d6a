import { css, type CSSResult } from 'lit';

/** For an element that docks above the composer, when a page puts it elsewhere. */
export const trayOnItsOwn: CSSResult = css`
  .s-root .s-tray {
    flex: 0 1 auto;
    max-height: none;
    margin: 0;
    border: 1px solid var(--_border);
    border-radius: var(--_radius);
  }
  .s-root .s-steps {
    max-height: none;
  }
`;
