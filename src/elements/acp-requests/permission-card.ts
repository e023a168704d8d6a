import { html, nothing } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import type { PermissionOption, PermissionRequest } from '../../session/state.js';
import { icon } from '../shared/icon.js';
import { toolTitle } from '../shared/names.js';
import { showControls } from '../transcript/drawing/invisible.js';
import { renderToolContent } from '../transcript/content.js';
import { contentOptionsOf } from '../shared/content-options.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';
import { describeAlways } from './answers.js';
import { permissionHeading } from './headings.js';
import { markOverflow } from './overflow.js';

export { cardStyles as styles } from './card-styles.js';

const SHIELD = 'M8 1.8 3 3.7v4c0 3 2 5.3 5 6.5 3-1.2 5-3.5 5-6.5v-4zM8 5.2v3M8 10.5v0';

/** The input as the user must see it: a command as it will run, then whatever else it holds. */
function describeInput(input: unknown): string {
  if (input == null || typeof input !== 'object') return String(input ?? '');
  const { command, ...rest } = input as Record<string, unknown>;
  const json = (value: object): string =>
    Object.keys(value).length > 0 ? JSON.stringify(value, null, 2) : '';
  if (typeof command !== 'string') return json(input);
  return [command, json(rest)].filter(Boolean).join('\n\n');
}

function renderCard(view: RenderContext, request: PermissionRequest): unknown {
  const { id, title, source, paths, content, options } = request;
  const diff = content.some(({ type }) => type === 'diff');
  const input = diff ? '' : describeInput(request.input);
  const shown = [title, input, ...content.map((item) => (item.type === 'diff' ? item.path : ''))];
  const unnamed = paths.filter((path) => !shown.some((text) => text.includes(path)));
  const primary = options.find(({ kind }) => kind === 'allow_once');
  const always = describeAlways(view, request);
  const answer = async ({ optionId }: PermissionOption): Promise<void> => {
    view.state.session?.answer(id, optionId);
    await view.host.updateComplete;
    (view.find('[part=permission]') ?? view.context.element).focus({ preventScroll: true });
  };
  return html`<div
    class="s-card"
    ${markOverflow()}
    part="permission"
    role="group"
    tabindex="-1"
    aria-labelledby="s-by-${id} s-title-${id}"
  >
    <div class="s-eyebrow" id="s-by-${id}">${icon(SHIELD)}${permissionHeading(view, request)}</div>
    <div class=${input === title ? 's-unseen' : 's-title'} id="s-title-${id}" dir="auto">
      ${toolTitle(title)}
    </div>
    ${unnamed.map((path) => html`<div class="s-path" dir="ltr">${path}</div>`)}
    ${input ? html`<pre class="s-code" dir="ltr" tabindex="0">${showControls(input)}</pre>` : nothing}
    ${
      content.length > 0
        ? html`<div class="s-details" tabindex="0">
            ${renderToolContent(content, { ...contentOptionsOf(view), call: request })}
          </div>`
        : nothing
    }
    <div class="s-actions">
      ${always ? html`<div class="s-scope s-muted" part="permission-scope" id="s-scope-${id}" dir="auto">${always}</div>` : nothing}
      ${options.map(
        (option) =>
          html`<button
            class="s-button ${option === primary ? 's-primary' : ''}"
            part="permission-option"
            data-kind=${option.kind}
            aria-describedby=${always && option.kind.endsWith('always') ? `s-scope-${id}` : nothing}
            @click=${() => answer(option)}
            .textContent=${source === 'agent' ? option.name : wordsOf(view)(`permission.${option.kind}`)}
          ></button>`,
      )}
    </div>
  </div>`;
}

export function renderPermissions(view: RenderContext): unknown {
  return repeat(
    view.state.permissions,
    ({ id }) => id,
    (request) => renderCard(view, request),
  );
}
