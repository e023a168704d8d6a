import { css, type CSSResult } from 'lit';
import { codeStyles } from './code.js';
import { markdownStyles } from './markdown.js';
import { rowStyles } from './rows.js';

/** For a shadow root that has the theme and the shared controls. Every class name starts with `t-`. */
export const transcriptStyles: CSSResult = css`
  ${rowStyles}${markdownStyles}${codeStyles}
`;
