import type { Mention } from '../../conversation/types.js';
import { FIND_FILES, type FoundFiles } from '../../transport/extensions.js';
import { messageOf, toProblem } from '../../transport/problem.js';
import { emit } from '../shared/emit.js';
import type { RenderContext } from '../shared/view.js';

const MAX_OFFERED = 50;
/** The debounce while a search is pending. The first search starts at once. */
const DEBOUNCE_MS = 120;

export interface MentionResults {
  readonly items: readonly Mention[];
  readonly partial?: boolean;
  /** Why there are none. */
  readonly failure?: string;
}

/** One source of mentions. It keeps the results of the latest query, in whatever order the answers arrive. */
export class MentionSearch {
  found: MentionResults = { items: [] };
  /** `found` belongs to an earlier query. */
  pending = false;
  readonly #find: (query: string) => Promise<MentionResults>;
  readonly #changed: () => void;
  #latest = 0;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(find: (query: string) => Promise<MentionResults>, changed: () => void) {
    this.#find = find;
    this.#changed = changed;
  }

  /** Without a query, it forgets what it has found. */
  search(query?: string): void {
    const id = ++this.#latest;
    const wait = this.pending ? DEBOUNCE_MS : 0;
    clearTimeout(this.#timer);
    this.pending = query !== undefined;
    if (query === undefined) return void (this.found = { items: [] });
    this.#timer = setTimeout(async () => {
      const found = await this.#find(query);
      if (id !== this.#latest) return;
      this.found = found;
      this.pending = false;
      this.#changed();
    }, wait);
  }
}

const isMention = (item: Partial<Mention> | null): boolean =>
  typeof item?.name === 'string' &&
  typeof item.uri === 'string' &&
  typeof (item.text ?? '') === 'string';

export async function searchPage(
  { context: { element } }: RenderContext,
  query: string,
): Promise<MentionResults> {
  try {
    const items = (await element.mentions?.(query)) ?? [];
    if (Array.isArray(items) && items.every(isMention))
      return { items: items.slice(0, MAX_OFFERED) };
    throw new TypeError('it did not return a list of { name, uri, text? }');
  } catch (error) {
    const message = `The page’s mentions function failed: ${messageOf(error)}`;
    const remedy = 'Correct the function in the `mentions` property.';
    emit(element, 'acp-error', { code: 'mentions-failed', message, remedy });
    return { items: [], failure: message };
  }
}

export async function searchWorkspace(
  { state }: RenderContext,
  query: string,
): Promise<MentionResults> {
  const { client, session } = state;
  if (!session || !client?.getSnapshot().gateway?.files) return { items: [] };
  try {
    const found = await client.request(FIND_FILES, { sessionId: session.id, query });
    const { files, partial } = found as FoundFiles;
    return { items: files, partial };
  } catch (error) {
    return { items: [], failure: toProblem(error, '', '').message };
  }
}
