import { nothing, render } from 'lit';
import type { AppCall } from '../../apps/types.js';
import type { Entry, SessionState, Terminal } from '../../session/state.js';
import { ReplyActions } from './actions.js';
import type { AppPlaces } from './cards/app-places.js';
import type { EntryContext } from './context.js';
import { lazy } from './drawing/lazy.js';
import { missingApp, renderEntry } from './entries.js';
import type { TranscriptHost } from './host.js';
import { rowDrawn } from './idle-sections.js';
import type { DrawCode } from './markdown/inline.js';
import { CustomRendering } from './renderers.js';
import { Rows, type Row } from './rows.js';
import type { Words } from './strings.js';

export const cards = lazy(async () => {
  const loaded = await import('./cards/cards.js');
  loaded.extendStyles();
  return loaded;
});

/** Rows are drawn newest first. After this many, a task ends once it has used its time. */
const SLICE = { rows: 32, ms: 10 };
/** Making this many rows is work enough for one task. */
const MANY_ROWS = 1000;
const MOST_ANNOUNCED = 4000;

/** The words of a drawn message, with none of its Markdown or its buttons. */
function spoken(element: Element): string {
  let text = '';
  for (const block of element.querySelectorAll('p, h1, h2, h3, h4, h5, h6, th, td, pre')) {
    text += `${block.textContent}\n`;
    if (text.length > MOST_ANNOUNCED) return `${text.slice(0, MOST_ANNOUNCED)}…`;
  }
  return text.trim();
}

const isFinishedReply = (entry: Entry | undefined): boolean =>
  entry?.type === 'message' && entry.role === 'agent' && !entry.streaming;

/** Nothing but thoughts and blank text lies between this position and a prompt. */
function followsPrompt(rows: readonly Row[], position: number): boolean {
  while (position-- > 0) {
    const { entry } = rows[position]!;
    if (entry.type !== 'message') return false;
    if (entry.role === 'user') return true;
    const isBlank = entry.content.every((block) => block.type === 'text' && !block.text.trim());
    if (entry.role === 'agent' && !isBlank) return false;
  }
  return false;
}

/** The rows and Apps of one conversation. An update draws only the entries that were replaced. */
export class ConversationView {
  readonly #host: TranscriptHost;
  readonly #actions: ReplyActions;
  readonly #custom: CustomRendering;
  readonly #drawCode: DrawCode = (slot, block, drawDefault) =>
    this.#custom.draw(slot, 'code', block, drawDefault);
  readonly #rows = new Rows((row, before) => this.#changed(row, before));
  readonly #names = new Map<string | undefined, string>();
  readonly #terminals = new Map<Row, Map<string, Terminal | undefined>>();
  readonly #undrawn = new Set<Row>();
  readonly #queue: Row[] = [];
  /** The rows that were drawn without the cards. */
  readonly #waiting = new Set<Row>();
  #echoed: readonly Row[] = [];
  #apps?: AppPlaces;
  #calls: readonly AppCall[] = [];
  #isDisposed = false;
  #finished: Row[] = [];
  #state?: SessionState;
  #t!: Words;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(host: TranscriptHost, parent: Node) {
    this.#host = host;
    this.#actions = new ReplyActions(host);
    this.#custom = new CustomRendering(host, parent);
  }

  get element(): HTMLElement {
    return this.#rows.element;
  }

  /** Timelines only grow, so a shorter one is a replay that has started again. */
  continues({ id, timeline }: SessionState): boolean {
    return id === this.#state?.id && timeline.length >= this.#state.timeline.length;
  }

  update(state: SessionState, calls: readonly AppCall[], t: Words): void {
    const before = this.#state;
    const waiting = this.#queue.length;
    this.#state = state;
    this.#calls = calls;
    const stale = [t !== this.#t, this.#actions.update(state.id), this.#custom.update()];
    if (stale.includes(true)) for (const row of this.#rows) this.#enqueue(row);
    this.#t = t;
    if (state.terminals !== before?.terminals) {
      for (const [row, shown] of this.#terminals) {
        for (const [id, terminal] of shown)
          if (state.terminals[id] !== terminal) this.#enqueue(row);
      }
    }
    this.#finished = [];
    this.#rows.update(state.timeline);
    this.#findEchoed(state);
    const changed = this.#queue.length - waiting;
    if (changed >= MANY_ROWS) this.#drawLater();
    else if (changed > 0) this.#drawSome();
    this.#placeApps();

    if (!before || before.status === 'loading' || state.status === 'loading') return;
    const words = this.#finished.map((row) => spoken(row.element)).filter(Boolean);
    if (words.length > 0) this.#host.announce(words.join('\n'));
  }

  /** Goes from sight at once, and from the page when its Apps have saved. */
  async dispose(): Promise<void> {
    this.#isDisposed = true;
    clearTimeout(this.#timer);
    this.#custom.dispose();
    const { element } = this;
    if (!this.#apps) return element.remove();
    element.hidden = true;
    await this.#apps.clear().finally(() => element.remove());
  }

  #changed(row: Row, before?: Entry): void {
    const { entry } = row;
    if (!before) this.#apps?.added(row);
    if (!row.isNested && isFinishedReply(entry) && !isFinishedReply(before))
      this.#finished.push(row);
    if (entry.type !== 'subagent') return this.#enqueue(row);
    // Its rows must be in the page before an App is put among them.
    if (entry.title) this.#names.set(entry.sessionId, entry.title);
    this.#draw(row);
  }

  #findEchoed({ permissions, status }: SessionState): void {
    const { list } = this.#rows;
    const asked = permissions.map(({ toolCallId }) => this.#rows.findTool(toolCallId));
    const last =
      status === 'detached' && list.at(-1)?.entry.type === 'turn-end' ? list.slice(-1) : [];
    const before = this.#echoed;
    const now = (this.#echoed = [...asked.filter((row) => row !== undefined), ...last]);
    for (const row of [...before, ...now])
      if (before.includes(row) !== now.includes(row)) this.#enqueue(row);
  }

  #placeApps(): void {
    // While a conversation loads, the rows that its Apps belong to may still be to come.
    if (this.#state!.status === 'loading') return;
    const loaded = !this.#apps && this.#calls.length > 0 && cards(this.#cardsLoaded);
    if (loaded)
      this.#apps = new loaded.AppPlaces(this.#rows, (call) =>
        call.isMissing ? missingApp(call, this.#t) : this.#host.createAppView(call),
      );
    this.#apps?.update(this.#calls);
  }

  readonly #cardsLoaded = (): void => {
    if (this.#isDisposed) return;
    for (const row of [...this.#waiting].sort((a, b) => a.position - b.position)) {
      if (row.nested) this.#draw(row);
      else this.#enqueue(row);
    }
    this.#waiting.clear();
    this.#drawSome();
    this.#placeApps();
  };

  #enqueue(row: Row): void {
    this.#undrawn.add(row);
    this.#queue.push(row);
  }

  #drawSome(): void {
    const end = performance.now() + SLICE.ms;
    for (let count = 0; count < SLICE.rows || performance.now() < end; count++) {
      const row = this.#queue.pop();
      if (!row) return this.#custom.prune();
      if (this.#undrawn.delete(row)) this.#draw(row);
    }
    this.#drawLater();
  }

  #drawLater(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#drawSome();
    });
  }

  #draw(row: Row): void {
    const { element, entry, nested } = row;
    const { cwd, terminals } = this.#state!;
    const t = this.#t;
    const kind = entry.type === 'message' ? entry.role : entry.type;
    if (element.dataset.kind !== kind) element.dataset.kind = kind;
    const context: EntryContext = {
      t,
      isUnanswered: entry.type === 'turn-end' && followsPrompt(this.#rows.list, row.position),
      actions: this.#actions,
      drawCode: this.#custom.has('code') ? this.#drawCode : undefined,
      strings: this.#host.strings(),
      cwd,
      nested: nested?.element,
      isEchoed: this.#echoed.includes(row),
      cards: () => cards(this.#cardsLoaded) ?? void this.#waiting.add(row),
      nameOf: (id) => this.#names.get(id) ?? t('transcript.agent'),
      editPrompt: row.isNested ? undefined : this.#host.editPrompt,
      cancelSubagent: (id) => this.#host.cancelSubagent(id),
      terminal: (id) => {
        const terminal = terminals[id];
        this.#terminals.set(row, (this.#terminals.get(row) ?? new Map()).set(id, terminal));
        return terminal;
      },
    };
    if (entry.type !== 'tool' || !this.#custom.has('tool')) {
      render(renderEntry(entry, context), element);
      return rowDrawn(element);
    }
    const slot = (row.slot ??= Object.assign(document.createElement('slot'), {
      className: 't-outlet',
    }));
    render(slot, element);
    this.#custom.draw(slot, 'tool', entry, (isShown) =>
      render(isShown ? renderEntry(entry, context) : nothing, slot),
    );
  }
}
