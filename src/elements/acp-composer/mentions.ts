import { css, html, nothing, type CSSResult } from 'lit';
import type { Mention } from '../../conversation/types.js';
import { menuStyles } from '../shared/menu-styles.js';
import { translator } from '../shared/strings.js';
import type { RenderContext } from '../shared/view.js';
import { searchPage, searchWorkspace, MentionSearch } from './mention-search.js';
import { composerStrings } from './strings.js';

export const styles: CSSResult[] = [
  menuStyles,
  css`
    .s-mention > :first-child {
      flex: none;
      max-width: 100%;
    }
  `,
];

/** An `@` and its query, up to the caret. After a Latin letter or digit it is part of an email address. */
const TOKEN = /(?<![\w.+-])[@＠](\S{0,200})$/;
/** The longest query, its `@`, and the character that the lookbehind reads. */
const LOOKBACK = 202;

/** Completes `@` with the page's mentions and the workspace's files. The focus stays in the composer. */
export class MentionCompletion {
  readonly #view: RenderContext;
  readonly #searches: MentionSearch[];
  #token?: { start: number; query: string };
  #session: unknown;
  /** Chosen with the arrow keys. It stays marked when a slower source adds to the list. */
  #marked?: Mention;
  #dismissed = false;
  /** Enter or Tab was pressed while a search was pending, so its first result is taken. */
  #takesFirst = false;

  constructor(view: RenderContext) {
    const changed = (): void => {
      this.#takeFirstIfAsked();
      view.host.requestUpdate();
    };
    this.#view = view;
    this.#searches = [searchPage, searchWorkspace].map(
      (find) => new MentionSearch((query) => find(view, query), changed),
    );
  }

  get activeId(): string | undefined {
    return this.#items.length > 0 ? `s-mention-${this.#index}` : undefined;
  }

  get #input(): HTMLTextAreaElement {
    return this.#view.find('.s-input')!;
  }

  get #isOpen(): boolean {
    return Boolean(this.#token) && !this.#dismissed;
  }

  get #isPending(): boolean {
    return this.#searches.some(({ pending }) => pending);
  }

  get #items(): Mention[] {
    return this.#isOpen ? this.#searches.flatMap(({ found }) => found.items) : [];
  }

  get #index(): number {
    return Math.max(0, this.#items.indexOf(this.#marked!));
  }

  /** Reads the query at the caret, and searches for it. Returns itself while the caret is in a query. */
  update(isTyped: boolean): this | undefined {
    const { value, selectionStart: caret, selectionEnd } = this.#input;
    const from = Math.max(0, caret - LOOKBACK);
    const match = isTyped && caret === selectionEnd ? TOKEN.exec(value.slice(from, caret)) : null;
    const token = match ? { start: from + match.index, query: match[1]! } : undefined;
    const { session } = this.#view.state;
    if (token?.start !== this.#token?.start || session !== this.#session) {
      for (const search of this.#searches) search.search();
      this.#token = undefined;
      this.#dismissed = false;
    }
    if (token?.query !== this.#token?.query || !token) {
      this.#marked = undefined;
      this.#takesFirst = false;
      if (!this.#dismissed) for (const search of this.#searches) search.search(token?.query);
    }
    this.#token = token;
    this.#session = session;
    return token && this;
  }

  /** Returns true if the key was meant for the list. */
  keydown({ key, shiftKey, ctrlKey, metaKey }: KeyboardEvent): boolean {
    const items = this.#items;
    if (!this.#isOpen || shiftKey || ctrlKey || metaKey) return false;
    if (key === 'Escape') this.#dismissed = true;
    else if (items.length === 0) return false;
    else if (key === 'ArrowDown' || key === 'ArrowUp') {
      this.#marked = items.at((this.#index + (key === 'ArrowDown' ? 1 : -1)) % items.length);
      this.#view.find(`#${this.activeId}`)?.scrollIntoView({ block: 'nearest' });
    } else if (key !== 'Enter' && key !== 'Tab') return false;
    else if (this.#marked) this.#take(this.#marked);
    else {
      this.#takesFirst = true;
      this.#takeFirstIfAsked();
    }
    this.#view.host.requestUpdate();
    return true;
  }

  render(): unknown {
    if (!this.#isOpen) return nothing;
    const t = translator(composerStrings, () => this.#view.context.element.strings);
    const [items, marked] = [this.#items, this.#index];
    const notes = this.#searches.flatMap(
      ({ found }) => found.failure ?? (found.partial ? t('mentions.partial') : []),
    );
    if (items.length + notes.length === 0) {
      notes.push(t(this.#isPending ? 'mentions.searching' : 'mentions.none'));
    }
    const option = (item: Mention, index: number): unknown => {
      const cut = item.uri.startsWith('file:') ? item.name.lastIndexOf('/') + 1 : 0;
      return html`<div
        class="s-item s-mention"
        id="s-mention-${index}"
        role="option"
        aria-label=${item.name}
        aria-selected=${index === marked}
        @click=${() => this.#take(item)}
      >
        <bdi class="s-line">${item.name.slice(cut)}</bdi>
        <bdi class="s-muted s-line">${item.name.slice(0, cut)}</bdi>
      </div>`;
    };
    return html`<div
      class="s-menu"
      id="s-completions"
      part="mentions"
      role=${items.length > 0 ? 'listbox' : 'status'}
      tabindex="0"
      aria-label=${t('mentions.label')}
      aria-busy=${this.#isPending}
      @mousedown=${(event: Event) => event.preventDefault()}
    >
      ${items.map(option)}
      ${notes.map((note) => html`<div class="s-menu-title s-muted">${note}</div>`)}
    </div>`;
  }

  #takeFirstIfAsked(): void {
    const first = this.#searches.find(({ found, pending }) => !pending && found.items.length > 0);
    if (this.#takesFirst && first && this.#isOpen) this.#take(first.found.items[0]!);
  }

  #take(mention: Mention): void {
    const { conversation } = this.#view;
    const input = this.#input;
    const { start, query } = this.#token!;
    const before = `${input.value.slice(0, start)}@${mention.name} `;
    conversation.setDraft(before + input.value.slice(start + 1 + query.length).replace(/^ /, ''));
    input.setSelectionRange(before.length, before.length);
    this.update(false);
    const isAttached = this.#view.state.files.some(({ content }) => {
      const { uri } = Object(content?.type === 'resource' ? content.resource : content);
      return uri === mention.uri;
    });
    if (!isAttached) conversation.attach([mention]);
  }
}
