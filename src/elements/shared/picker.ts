import { html, nothing, type TemplateResult } from 'lit';
import { live } from 'lit/directives/live.js';
import { icon } from './icon.js';

export const CHEVRON = 'm5 6.5 3 3 3-3';

export interface Choice {
  value: string;
  name: string;
  description?: string | null;
}

export interface Picker {
  label: string;
  part: string;
  id?: string;
  value: string | undefined;
  choices: readonly (Choice | { name: string; options: readonly Choice[] })[];
  pick(value: string): unknown;
}

/** A native select, unseen over a label of our own, so that it is as wide as its choice in every browser. */
export function renderPicker({ label, part, id, value, choices, pick }: Picker): TemplateResult {
  const all = choices.flatMap((choice) => ('options' in choice ? choice.options : choice));
  const current = all.find((choice) => choice.value === value);
  const option = (choice: Choice): TemplateResult =>
    html`<option
      value=${choice.value}
      title=${choice.description ?? nothing}
      .selected=${live(choice === current)}
    >
      ${choice.name}
    </option>`;
  return html`<span class="s-quiet s-picker" part=${part} data-option=${id ?? nothing}>
    <span class="s-line" aria-hidden="true">${current?.name ?? value ?? label}</span>
    ${icon(CHEVRON)}
    <select
      aria-label=${label}
      title=${current?.description ?? label}
      @change=${(event: Event) => pick((event.target as HTMLSelectElement).value)}
    >
      ${current ? nothing : html`<option disabled selected>${value ?? label}</option>`}
      ${choices.map((choice) =>
        'options' in choice
          ? html`<optgroup label=${choice.name}>${choice.options.map(option)}</optgroup>`
          : option(choice),
      )}
    </select>
  </span>`;
}
