import type { Client } from '../../session/types.js';
import type { RenderContext } from '../shared/view.js';

const DEBOUNCE_MS = 200;
export const MAX_SEARCH_LENGTH = 200;

/** Turns typing into searches: one at a time, and only for the latest text. */
export class HistorySearch {
  text = '';
  /** The list on show is not yet the one for `text`. */
  isBusy = false;
  readonly client: Client;
  readonly #view: RenderContext;
  #timer?: ReturnType<typeof setTimeout>;
  #last: Promise<unknown> = Promise.resolve();

  constructor(view: RenderContext, client: Client) {
    this.#view = view;
    this.client = client;
  }

  set(text: string): void {
    this.text = text;
    this.isBusy = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(
      () => (this.#last = this.#last.then(() => this.#run(text))),
      DEBOUNCE_MS,
    );
    this.#view.host.requestUpdate();
  }

  async #run(search: string): Promise<void> {
    const { host, conversation } = this.#view;
    if (search !== this.text || !host.isConnected) return;
    await this.client.listSessions({ search, refresh: true }).catch(conversation.report);
    this.isBusy = search !== this.text;
    host.requestUpdate();
  }
}
