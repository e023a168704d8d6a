import { html, nothing } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import type { Elicitation, ElicitationAnswer } from '../../session/types.js';
import { icon } from '../shared/icon.js';
import { CROSS, iconButton } from '../shared/problem.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';
import {
  fieldsOf,
  localTime,
  matches,
  valueOf,
  withEntered,
  type Field,
  type Value,
} from './form-fields.js';
import { elicitationHeading } from './headings.js';
import { markOverflow } from './overflow.js';

export { cardStyles as styles } from './card-styles.js';

const QUESTION =
  'M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8M6.3 6.4A1.7 1.7 0 1 1 8 8.2v.6M8 11v0';
const MAX_ROWS = 8;
const INPUT_TYPES: Record<string, string | undefined> = {
  number: 'number',
  integer: 'number',
  email: 'email',
  uri: 'url',
  date: 'date',
  'date-time': 'datetime-local',
};

/** Controls are named by position, since a schema's name such as `elements` would shadow that of the form. */
const nameAt = (index: number): string => `field-${index}`;

function renderControl(view: RenderContext, field: Field, name: string): unknown {
  const { type = '', format, choices, required } = field;
  const preset = field.default ?? '';
  if (choices) {
    return html`<select class="s-control" name=${name} ?required=${required}>
      <option value="">${wordsOf(view)('elicitation.choose')}</option>
      ${choices.map(
        ({ value, label }) =>
          html`<option value=${value} ?selected=${value === preset}>${label}</option>`,
      )}
    </select>`;
  }
  if (field.multiline) {
    return html`<textarea
      class="s-control"
      name=${name}
      dir="auto"
      rows=${Math.min(Math.max(String(preset).split('\n').length, 2), MAX_ROWS)}
      minlength=${field.minLength ?? nothing}
      maxlength=${field.maxLength ?? nothing}
      ?required=${required}
      .defaultValue=${String(preset)}
    ></textarea>`;
  }
  return html`<input
    class="s-control"
    name=${name}
    type=${INPUT_TYPES[format ?? type] ?? INPUT_TYPES[type] ?? 'text'}
    value=${format === 'date-time' ? localTime(String(preset)) : String(preset)}
    step=${type === 'number' ? 'any' : nothing}
    min=${field.minimum ?? nothing}
    max=${field.maximum ?? nothing}
    minlength=${field.minLength ?? nothing}
    maxlength=${field.maxLength ?? nothing}
    autocomplete="off"
    ?required=${required}
  />`;
}

function renderField(view: RenderContext, field: Field, name: string): unknown {
  const { type, label, description, choices = [], required } = field;
  const hint = description ? html`<span class="s-muted">${description}</span>` : nothing;
  const box = (text: unknown, value: string, checked: boolean): unknown =>
    html`<label class="s-check">
      <input type="checkbox" name=${name} value=${value} ?checked=${checked} /><span>${text}</span>
    </label>`;
  if (type === 'boolean') return box(html`${label} ${hint}`, 'on', field.default === true);
  const title = html`<span
    >${label}${required ? html`<span aria-hidden="true"> *</span>` : ''}</span
  >`;
  if (type !== 'array') {
    return html`<label class="s-label">${title}${renderControl(view, field, name)}${hint}</label>`;
  }
  const preset = [field.default].flat();
  return html`<div class="s-label" role="group" aria-label=${label}>
    ${title}
    <div class="s-checks">
      ${choices.map((choice) => box(choice.label, choice.value, preset.includes(choice.value)))}
    </div>
    ${hint}
  </div>`;
}

/** The rules that HTML's own validation does not know. */
function validationMessage(view: RenderContext, field: Field, value: Value | undefined): string {
  const t = wordsOf(view);
  const { pattern, minItems, maxItems } = field;
  if (Array.isArray(value)) {
    if (minItems && value.length < minItems) return t('elicitation.atLeast', { count: minItems });
    if (maxItems != null && value.length > maxItems)
      return t('elicitation.atMost', { count: maxItems });
  }
  const wrong = typeof value === 'string' && pattern && !matches(pattern, value);
  return wrong ? t('elicitation.pattern', { pattern }) : '';
}

function read(view: RenderContext, form: HTMLFormElement, fields: Field[]): Record<string, Value> {
  const data = new FormData(form);
  const entries = fields.flatMap((field, index) => {
    const value = valueOf(field, data.getAll(nameAt(index)) as string[]);
    const control = form.querySelector<HTMLInputElement>(`[name=${nameAt(index)}]`);
    control?.setCustomValidity(validationMessage(view, field, value));
    return value === undefined ? [] : [[field.name, value] as const];
  });
  return Object.fromEntries(entries);
}

function renderCard(view: RenderContext, asked: Elicitation): unknown {
  const t = wordsOf(view);
  const heading = elicitationHeading(view, asked);
  const entered = view.conversation.formValues(asked);
  const answer = (given: ElicitationAnswer): void => {
    entered.clear();
    view.state.client?.answerElicitation(asked.id, given);
    view.focusInput();
  };
  const decline = html`<button
    class="s-button"
    type="button"
    @click=${() => answer({ action: 'decline' })}
  >
    ${t('elicitation.decline')}
  </button>`;
  return html`<div
    class="s-card"
    ${markOverflow()}
    part="elicitation"
    role="group"
    aria-label=${heading}
  >
    <div class="s-eyebrow">
      ${icon(QUESTION)}<span class="s-grow">${heading}</span>
      ${iconButton(t('action.cancel'), 'dismiss', CROSS, () => answer({ action: 'cancel' }))}
    </div>
    <div class="s-title" dir="auto">${asked.message}</div>
    ${
      asked.mode === 'form'
        ? renderForm(view, fieldsOf(asked.schema), entered, answer, decline)
        : renderLink(view, asked.url, answer, decline)
    }
  </div>`;
}

type Answer = (given: ElicitationAnswer) => void;

function renderForm(
  view: RenderContext,
  fields: Field[],
  entered: Map<string, string[]>,
  answer: Answer,
  decline: unknown,
): unknown {
  const submit = (event: SubmitEvent): void => {
    const form = event.currentTarget as HTMLFormElement;
    event.preventDefault();
    const content = read(view, form, fields);
    if (form.reportValidity()) answer({ action: 'accept', content });
  };
  const remember = ({ currentTarget }: Event): void => {
    const data = new FormData(currentTarget as HTMLFormElement);
    fields.forEach(({ name }, index) => entered.set(name, data.getAll(nameAt(index)) as string[]));
  };
  return html`<form
    class="s-form"
    novalidate
    @submit=${submit}
    @input=${remember}
    @change=${remember}
  >
    ${fields.map((field, index) => renderField(view, withEntered(field, entered.get(field.name)), nameAt(index)))}
    <div class="s-actions">
      <button class="s-button s-primary">${wordsOf(view)('elicitation.submit')}</button>${decline}
    </div>
  </form>`;
}

function renderLink(view: RenderContext, given: string, answer: Answer, decline: unknown): unknown {
  const t = wordsOf(view);
  const url = URL.canParse(given) ? new URL(given) : undefined;
  const safe = url && /^https?:$/.test(url.protocol) ? url : undefined;
  // The link must still be in the page when the browser follows it.
  const accept = (): unknown => setTimeout(() => answer({ action: 'accept' }));
  return html`<pre class="s-code" dir="ltr" tabindex="0">${safe?.href ?? given}</pre>
    ${safe ? nothing : html`<div class="s-muted">${t('elicitation.badUrl')}</div>`}
    <div class="s-actions">
      ${
        safe
          ? html`<a
              class="s-button s-primary"
              href=${safe.href}
              target="_blank"
              rel="noopener noreferrer"
              @click=${accept}
              >${t('elicitation.open', { host: safe.host })}</a
            >`
          : nothing
      }
      ${decline}
    </div>`;
}

export function renderElicitations(view: RenderContext): unknown {
  return repeat(
    view.state.elicitations,
    ({ id }) => id,
    (asked) => renderCard(view, asked),
  );
}
