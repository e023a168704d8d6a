import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import { html, nothing } from 'lit';
import type { Session } from '../../session/types.js';
import { renderMenu } from '../shared/menu.js';
import { renderPicker } from '../shared/picker.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';

const SLIDERS =
  'M2.5 5H8m3.4 0h2.1M2.5 11h2.1M8 11h5.5M8 5a1.7 1.7 0 1 0 3.4 0A1.7 1.7 0 0 0 8 5m0 6a1.7 1.7 0 1 0-3.4 0A1.7 1.7 0 0 0 8 11';

interface Control {
  name: string;
  /** With `named`, its name is shown beside it. */
  render(named: boolean): unknown;
}

function optionControl(
  view: RenderContext,
  session: Session,
  option: SessionConfigOption,
): Control[] {
  const { id, name } = option;
  const pick = (value: string | boolean): unknown =>
    view.conversation.attempt(() => session.setConfigOption(id, value));
  if (option.type === 'select') {
    const picker = { label: name, id, value: option.currentValue, choices: option.options, pick };
    return [{ name, render: () => renderPicker({ ...picker, part: 'picker' }) }];
  }
  const render = (named: boolean): unknown =>
    html`<button
      class="s-quiet s-switch"
      part="picker"
      role="switch"
      data-repeat
      data-option=${id}
      aria-label=${name}
      aria-checked=${option.currentValue}
      title=${option.description ?? nothing}
      @click=${() => pick(!option.currentValue)}
    >
      ${named ? nothing : name}
    </button>`;
  return option.type === 'boolean' ? [{ name, render }] : [];
}

function controlsOf(view: RenderContext, session: Session): Control[] {
  const { modes, modeId, configOptions } = session.getSnapshot();
  const options = configOptions.flatMap((option) => optionControl(view, session, option));
  // An agent may list its modes both ways, and then the option is the one to use.
  const listed = configOptions.some(({ category, id }) => (category ?? id) === 'mode');
  if (listed || modes.length < 2) return options;
  const name = wordsOf(view)('composer.mode');
  const render = (): unknown =>
    renderPicker({
      label: name,
      part: 'picker',
      id: 'mode',
      value: modeId,
      choices: modes.map((mode) => ({ ...mode, value: mode.id })),
      pick: (id) => view.conversation.attempt(() => session.setMode(id)),
    });
  return [{ name, render }, ...options];
}

export function renderOptions(view: RenderContext): unknown {
  const { session } = view.state;
  const controls = session ? controlsOf(view, session) : [];
  const row = ({ name, render }: Control): unknown =>
    html`<div class="s-option"><span class="s-line">${name}</span>${render(true)}</div>`;
  const menu = { name: 'options', label: wordsOf(view)('composer.options'), icon: SLIDERS };
  const inToolbar = !view.host.shadowRoot || view.host.slot === 'toolbar';
  // Only a composer's toolbar has a fixed room, past which the pickers go in a drop-down.
  return html`<div class="s-pickers">${controls.map(({ render }) => render(false))}</div>
    ${inToolbar ? renderMenu(view, menu, () => controls.map(row)) : nothing}`;
}
