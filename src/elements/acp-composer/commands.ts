import type { AvailableCommand } from '@agentclientprotocol/sdk';
import { html, nothing } from 'lit';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';

export { menuStyles as styles } from '../shared/menu-styles.js';

/** The commands that complete a draft: an exact name first, then those that start with it, then the rest. */
function matchCommands(draft: string, commands: readonly AvailableCommand[]): AvailableCommand[] {
  const typed = /^\/(\S*)$/.exec(draft)?.[1]?.toLowerCase();
  if (typed === undefined) return [];
  const rank = ({ name }: AvailableCommand): number =>
    name.toLowerCase() === typed ? 0 : name.toLowerCase().startsWith(typed) ? 1 : 2;
  return commands
    .filter(({ name }) => name.toLowerCase().includes(typed))
    .sort((a, b) => rank(a) - rank(b));
}

/** Completes slash commands. The focus stays in the composer throughout. */
export class CommandCompletion {
  readonly #view: RenderContext;
  /** The draft at the last match. A different one resets the selection and reopens the list. */
  #text = '';
  #index = 0;
  #dismissed = false;

  constructor(view: RenderContext) {
    this.#view = view;
  }

  /** The id of the highlighted option, while the list is open. */
  get activeId(): string | undefined {
    return this.#matches().length > 0 ? `s-command-${this.#index}` : undefined;
  }

  /** Returns true if the key was meant for the list. */
  keydown({ key, shiftKey }: KeyboardEvent): boolean {
    const matches = this.#matches();
    const marked = matches[this.#index];
    if (!marked || shiftKey) return false;
    const whole = this.#text === `/${marked.name}`;
    if (key === 'ArrowDown' || key === 'ArrowUp') {
      const step = key === 'ArrowDown' ? 1 : matches.length - 1;
      this.#index = (this.#index + step) % matches.length;
      this.#view.find(`#${this.activeId}`)?.scrollIntoView({ block: 'nearest' });
    } else if (key === 'Escape') this.#dismissed = true;
    else if (key === 'Tab' || (key === 'Enter' && !whole)) this.#complete(marked);
    else return false;
    this.#view.host.requestUpdate();
    return true;
  }

  render(): unknown {
    const matches = this.#matches();
    if (matches.length === 0) return nothing;
    return html`<div
      class="s-menu"
      id="s-completions"
      part="commands"
      role="listbox"
      tabindex="0"
      aria-label=${wordsOf(this.#view)('composer.commands')}
      @mousedown=${(event: Event) => event.preventDefault()}
    >
      ${matches.map(
        (command, index) =>
          html`<div
            class="s-item"
            id="s-command-${index}"
            role="option"
            aria-selected=${index === this.#index}
            @click=${() => this.#complete(command)}
          >
            <span class="s-command" dir="ltr">/${command.name}</span>
            ${command.input ? html`<i class="s-muted s-line s-wide">${command.input.hint}</i>` : nothing}
            <span class="s-muted s-line s-grow">${command.description}</span>
          </div>`,
      )}
    </div>`;
  }

  #matches(): AvailableCommand[] {
    const { draft: text, commands = [] } = this.#view.state;
    const matches = matchCommands(text, commands);
    if (text !== this.#text) this.#dismissed = false;
    if (text !== this.#text || this.#index >= matches.length) this.#index = 0;
    this.#text = text;
    return this.#dismissed ? [] : matches;
  }

  #complete({ name }: AvailableCommand): void {
    this.#view.conversation.setDraft(`/${name} `);
    this.#view.focusInput();
  }
}
