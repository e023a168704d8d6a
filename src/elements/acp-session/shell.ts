import type { ReactiveController } from 'lit';
import { messageOf, ProblemError, type Problem } from '../../transport/problem.js';
import { WritableStore } from '../../transport/store.js';
import { ColorScheme } from '../shared/color-scheme.js';
import type { ConversationLink, ConversationParts } from '../shared/conversation.js';
import { emit } from '../shared/emit.js';
import { translator, type Translate } from '../shared/strings.js';
import type { AcpSession } from './acp-session.js';
import type { Chat, Choices } from './chat/chat.js';
import { Draft } from './draft.js';
import { Memory } from './memory.js';
import { Outbox } from './outbox.js';
import { shellStrings, type ShellStringKey } from './strings.js';
import type { SessionStatus } from './types.js';

/** A framework may take an element out and put it back a few frames later. */
const DISPOSAL_MS = 1000;

const differ = (a: unknown[], b: unknown[]): boolean => a.some((item, i) => item !== b[i]);

/** The part of `<acp-session>` that is there before it connects. It loads, replaces and ends the {@link Chat}. */
export class Shell implements ReactiveController {
  readonly element: AcpSession;
  readonly t: Translate<ShellStringKey>;
  readonly memory: Memory;
  readonly draft = new Draft(this);
  readonly outbox = new Outbox(this);
  readonly parts = new WritableStore<ConversationParts>({});
  readonly link: ConversationLink;
  chat?: Chat;
  /** Why there is no chat. */
  problem?: Problem;
  choices: Choices = {};
  readonly #scheme: ColorScheme;
  #loading?: Promise<Chat>;
  #busy = false;
  #status: SessionStatus = 'idle';
  #source: unknown[] = [];
  #inherited: unknown[] = [];
  #seen = false;
  #touched = false;
  #observer?: IntersectionObserver;
  #disposal?: ReturnType<typeof setTimeout>;

  constructor(element: AcpSession) {
    this.element = element;
    this.t = translator(shellStrings, () => element.strings);
    this.memory = new Memory(() => element.persist);
    this.#scheme = new ColorScheme(element);
    this.link = Object.assign(
      { element, ready: async () => (await this.load()).parts() },
      { getSnapshot: this.parts.getSnapshot, subscribe: this.parts.subscribe },
      { [Symbol.asyncIterator]: () => this.parts[Symbol.asyncIterator]() },
    );
    element.addController(this);
  }

  get status(): SessionStatus {
    if (this.#busy) return 'connecting';
    return this.chat?.connection.status ?? (this.problem ? 'error' : 'idle');
  }

  get input(): HTMLTextAreaElement | null {
    return this.find('.s-input');
  }

  get replaying(): boolean {
    return Boolean(this.element.replay) && !this.choices.live;
  }

  find<Found extends HTMLElement>(selector: string): Found | null {
    return this.element.shadowRoot?.querySelector<Found>(selector) ?? null;
  }

  /** Resolves with the chat for the element's properties as they are now. */
  load(): Promise<Chat> {
    this.#follow();
    return this.#loading ?? this.restart();
  }

  async connect(): Promise<void> {
    await (await this.load()).connect();
  }

  /** For a control. The element shows what goes wrong. */
  readonly retry = (): void => void this.connect().catch(() => undefined);

  readonly touch = (): void => {
    this.#touched = true;
    this.#startIfDue();
  };

  /** Leaves the chat, if there is one, for a new one. */
  restart(choices?: Choices): Promise<Chat> {
    Object.assign(this.choices, choices);
    const loading: Promise<Chat> = this.#replace(this.#loading, () => this.#loading === loading);
    loading.catch(() => undefined);
    this.#loading = loading;
    this.#busy = true;
    this.problem = undefined;
    this.changed();
    return loading;
  }

  /** Call when anything that is shown has changed. */
  changed(): void {
    const { status, element } = this;
    element.requestUpdate();
    if (status === this.#status) return;
    element.setAttribute('status', (this.#status = status));
    const problem = this.chat?.connection.problem ?? this.problem;
    emit(element, 'acp-status', status === 'error' ? { status, problem } : { status });
  }

  hostConnected(): void {
    clearTimeout(this.#disposal);
    this.element.setAttribute('status', this.status);
    this.element.requestUpdate();
  }

  hostDisconnected(): void {
    this.memory.release();
    this.#observer?.disconnect();
    this.#observer = undefined;
    this.#disposal = setTimeout(() => {
      this.chat?.close();
      this.chat = this.#loading = this.problem = undefined;
      this.#busy = this.#seen = false;
      this.changed();
    }, DISPOSAL_MS);
  }

  hostUpdate(): void {
    const { strings, appMessages, appSandbox, sandboxUrl, sampling } = this.element;
    const inherited = [this.#scheme.value, strings, appMessages, appSandbox, sandboxUrl, sampling];
    if (differ(inherited, this.#inherited)) this.parts.patch({});
    this.#inherited = inherited;
    this.#follow();
    this.chat?.follow();
    this.#startIfDue();
  }

  hostUpdated(): void {
    const panel = this.find('.s-panel');
    if (this.#observer || !panel || !this.element.isConnected) return;
    this.#observer = new IntersectionObserver((entries) => {
      this.#seen ||= entries.some((entry) => entry.isIntersecting);
      this.#startIfDue();
    });
    this.#observer.observe(panel);
  }

  /** Compares by value, so that a framework that sets the same again changes nothing. */
  #follow(): void {
    const { src, agent, cwd, replay, client, id, isConnected } = this.element;
    const source = [src, agent, cwd, replay, client].map((value) => value || undefined);
    const changed = this.#source.length === 0 || differ(source, this.#source);
    if (isConnected || changed) {
      const { record } = this.memory;
      this.memory.claim(JSON.stringify([client ? '' : src, agent, cwd, id].map((v) => v || '')));
      if (record !== this.memory.record) this.draft.text ||= this.memory.record.draft ?? '';
    }
    if (!changed) return;
    this.#source = source;
    this.choices = {};
    this.problem = undefined;
    if (this.#loading) void this.restart();
    else if (isConnected) this.changed();
  }

  #startIfDue(): void {
    const { connectOn, isConnected } = this.element;
    const due =
      connectOn !== 'manual' && (this.#touched || (connectOn !== 'interaction' && this.#seen));
    if (due && isConnected && this.#hasSource && !this.#loading && !this.problem) void this.load();
  }

  get #hasSource(): boolean {
    const { src, client, replay } = this.element;
    return Boolean(src || client || replay);
  }

  async #replace(previous: Promise<Chat> | undefined, wanted: () => boolean): Promise<Chat> {
    await previous?.then((chat) => chat.leave()).catch(() => undefined);
    try {
      const { Chat, openSource } = await import('./chat/chat.js');
      // Running that code was work enough for one task.
      await new Promise((resolve) => setTimeout(resolve));
      const source = wanted() ? await openSource(this) : undefined;
      if (source && wanted()) {
        this.chat = new Chat(this, source);
        this.#busy = false;
        this.chat.start();
        return this.chat;
      }
      source?.close();
    } catch (error) {
      const problem = (error as Partial<ProblemError>).problem ?? {
        code: 'load-failed',
        message: 'The chat’s code could not be loaded.',
        remedy: 'Check the network and the page’s Content Security Policy, then reload the page.',
        detail: messageOf(error),
      };
      if (wanted()) {
        this.chat = this.#loading = undefined;
        this.#busy = false;
        this.problem = problem;
        this.changed();
        emit(this.element, 'acp-error', problem);
      }
      throw new ProblemError(problem, { cause: error });
    }
    throw new ProblemError({
      code: 'closed',
      message: 'The element was removed or given another agent before it had connected.',
      remedy: 'Try again.',
    });
  }
}
