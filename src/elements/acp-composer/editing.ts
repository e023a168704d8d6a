import { css, html, type CSSResult } from 'lit';
import type { Editing } from '../../conversation/types.js';
import { icon } from '../shared/icon.js';
import { CROSS, iconButton } from '../shared/problem.js';
import { translator } from '../shared/strings.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';
import { icons } from '../transcript/icons.js';
import { composerStrings } from './strings.js';

export const styles: CSSResult = css`
  .s-editing {
    display: flex;
    align-items: center;
    gap: 8px;
    padding-block: 4px;
    padding-inline: 14px 7px;
    border-bottom: 1px solid var(--_border);
  }
  .s-editing > .s-icon {
    color: var(--_accent);
  }
`;

/** Says what sending an edited prompt will do. */
export function renderEditing(view: RenderContext, { forks, forking }: Editing): unknown {
  const t = translator(composerStrings, () => view.context.element.strings);
  const cancel = (): void => {
    view.conversation.edit();
    view.focusInput();
  };
  return html`<div class="s-editing" part="editing" ?data-forks=${forks}>
    ${forking ? html`<span class="s-spinner"></span>` : icon(icons.pencil)}
    <span class="s-muted s-grow" role="alert"
      >${t(forks ? 'editing.forks' : 'editing.remembers')}</span
    >
    ${iconButton(wordsOf(view)('action.cancel'), 'cancel-edit', CROSS, cancel)}
  </div>`;
}
