import { css, type CSSResult } from 'lit';

/** The `tml-` classes are Temml's, for what MathML Core cannot say by itself. */
export const formulaStyles: CSSResult = css`
  .t-formula {
    display: inline-flex;
    max-width: 100%;
    padding: 2px 1px;
    overflow: auto hidden;
    scrollbar-width: none;

    &[data-display] {
      display: block;
      padding-block: 0.4em;
      scrollbar-width: thin;
    }
    & math {
      flex: none;
      font-family: 'Cambria Math', 'STIX Two Math', 'Latin Modern Math', 'Noto Sans Math', math;
      font-size: 1.12em;
      overflow-wrap: normal;
      white-space: nowrap;
    }
    & .tml-left {
      text-align: left;
      text-align: -webkit-left;
    }
    & .tml-right {
      text-align: right;
      text-align: -webkit-right;
    }
    & .tml-jot > mtr > mtd {
      padding-block: 0.7ex;
    }
    & .tml-fbox {
      padding: 3pt;
      border: 1px solid;
    }
    /* Other browsers draw these from the notation attribute. */
    @supports (not (-webkit-backdrop-filter: none)) and (not (-moz-appearance: none)) {
      & menclose {
        position: relative;
      }
      & .tml-overline {
        padding-top: 0.1em;
        border-top: 0.065em solid;
      }
      & .tml-underline {
        padding-bottom: 0.1em;
        border-bottom: 0.065em solid;
      }
      & .tml-cancel {
        --_stroke: transparent calc(50% - 0.7px), currentColor, transparent calc(50% + 0.7px);
        position: absolute;
        inset: 0;
        display: block;
        background: linear-gradient(to bottom right, var(--_stroke));
      }
      & .downstrike {
        background: linear-gradient(to top right, var(--_stroke));
      }
    }
  }
`;
