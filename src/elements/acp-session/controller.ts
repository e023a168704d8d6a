import { ContextProvider } from '@lit/context';
import type { LitElement, ReactiveController } from 'lit';
import { createStore } from '../../conversation/conversation.js';
import type { ConversationCore } from '../../conversation/core.js';
import { share } from '../../conversation/snapshot.js';
import { sameItems } from '../../transport/checks.js';
import { WritableStore } from '../../transport/store.js';
import { AcpRequests } from '../acp-requests/acp-requests.js';
import { connectedCode } from '../load-connected.js';
import { ColorScheme } from '../shared/color-scheme.js';
import { DISPOSAL_MS } from '../shared/conversation-element.js';
import { conversationContext } from '../shared/conversation.js';
import type { ConversationContext, ConversationParts } from '../shared/conversation.js';
import { emit } from '../shared/emit.js';
import { create } from '../shared/tags.js';
import { optionsOf, type OptionProperties } from './options.js';

/** Long enough for a screen reader to have taken the text. */
const ANNOUNCEMENT_MS = 10_000;

/** The properties that other elements of the conversation read. */
const SHARED = [
  ...['strings', 'placeholder', 'renderers', 'actions', 'theme'],
  ...['appMessages', 'appSandbox', 'sandboxUrl', 'sampling'],
];

type Host = LitElement & OptionProperties & ConversationContext['element'];

/** Ties a store to its `<acp-session>`: options, events, when it connects and when it closes. */
export class SessionController implements ReactiveController {
  readonly context: ConversationContext;
  readonly #host: Host;
  readonly #core: ConversationCore;
  readonly #scheme: ColorScheme;
  readonly #parts = new WritableStore<ConversationParts>({});
  #shared: unknown[] = [];
  #seen = false;
  #touched = false;
  #notifies = false;
  #watched?: { node: Element; watching: AbortController };
  #disposal?: ReturnType<typeof setTimeout>;

  constructor(host: Host) {
    const { conversation, core } = createStore(() => optionsOf(host));
    const parts = this.#parts;
    this.#host = host;
    this.#core = core;
    this.#scheme = new ColorScheme(host);
    this.context = {
      element: host,
      conversation,
      composers: new Set(),
      getSnapshot: parts.getSnapshot,
      subscribe: parts.subscribe,
      [Symbol.asyncIterator]: () => parts[Symbol.asyncIterator](),
      async ready() {
        if (!parts.getSnapshot().session) await conversation.requireSession();
        return parts.getSnapshot() as Required<ConversationParts>;
      },
      showRequestsIn: (holder, signal) => this.#showRequestsIn(holder, signal),
      announce: (text) => this.#announce(text),
      watch: (node, signal) => this.#watch(node, signal),
    };
    new ContextProvider(host, { context: conversationContext, initialValue: this.context });
    host.addController(this);

    conversation.subscribe(({ client, apps, session, user }) => {
      if (connectedCode.module && !this.#notifies) {
        this.#notifies = true;
        connectedCode.module.followActivity(this.context);
      }
      parts.set(share(parts.getSnapshot(), { client, apps, session, user }));
      host.requestUpdate();
    });
    conversation.on('status', (detail) => {
      host.setAttribute('status', detail.status);
      emit(host, 'acp-status', detail);
    });
    conversation.on('update', (detail) => emit(host, 'acp-update', detail));
    conversation.on('turn-end', (detail) => emit(host, 'acp-turn-end', detail));
    conversation.on('problem', (problem) => emit(host, 'acp-error', problem));
  }

  hostConnected(): void {
    clearTimeout(this.#disposal);
    this.#host.setAttribute('status', this.context.conversation.getSnapshot().status);
    this.#host.requestUpdate();
    // An element that is only being moved takes its records back before another can.
    if (this.#host.hasUpdated) this.#core.sync();
  }

  hostDisconnected(): void {
    this.#core.release();
    this.#watched?.watching.abort();
    this.#watched = undefined;
    this.#disposal = setTimeout(() => {
      this.#seen = false;
      this.context.conversation.close();
    }, DISPOSAL_MS);
  }

  hostUpdate(): void {
    const shared = [this.#scheme.value, ...SHARED.map((name) => Reflect.get(this.#host, name))];
    if (!sameItems(shared, this.#shared)) this.#parts.patch({});
    this.#shared = shared;
    this.#core.sync();
    this.#startIfDue();
  }

  hostUpdated(): void {
    const node = this.#host.renderRoot.querySelector('.s-panel') ?? this.#host;
    if (node === this.#watched?.node || !this.#host.isConnected) return;
    this.#watched?.watching.abort();
    this.#watched = { node, watching: new AbortController() };
    this.#watch(node, this.#watched.watching.signal);
  }

  #watch(node: Element, signal?: AbortSignal): void {
    const observer = new IntersectionObserver((entries) => {
      this.#seen ||= entries.some((entry) => entry.isIntersecting);
      this.#startIfDue();
    });
    observer.observe(node);
    signal?.addEventListener('abort', () => observer.disconnect());
    const touch = (): void => {
      this.#touched = true;
      this.#startIfDue();
    };
    for (const type of ['focusin', 'pointerdown']) node.addEventListener(type, touch, { signal });
  }

  #showRequestsIn(holder: HTMLElement, signal: AbortSignal): void {
    const { context } = this;
    const setHolder = (next?: HTMLElement): void => {
      context.requestsHolder = next;
      this.#parts.patch({});
    };
    const box = document.createElement('div');
    new ContextProvider(box, { context: conversationContext, initialValue: context });
    box.append(create(AcpRequests, 'acp-requests'));
    holder.append(box);
    setHolder(holder);
    signal.addEventListener('abort', () => {
      box.remove();
      setHolder();
    });
  }

  #startIfDue(): void {
    const { conversation } = this.context;
    const { connectOn, isConnected, src, client, replay } = this.#host;
    // A closed floating panel is not seen, but its launcher must follow a turn from the page before.
    const isSeen = this.#seen || conversation.getSnapshot().wasBusy;
    const isDue =
      connectOn !== 'manual' && (this.#touched || (connectOn !== 'interaction' && isSeen));
    const isIdle = conversation.getSnapshot().status === 'idle';
    if (isDue && isIdle && isConnected && (src || client || replay)) conversation.retry();
  }

  #announce(text: string): void {
    const line = Object.assign(document.createElement('div'), { textContent: text });
    this.#host.renderRoot.querySelector('#s-announcer')?.append(line);
    // At once for another user, whose screen reader must not find it.
    const { user } = this.#parts.getSnapshot();
    const stop = this.#parts.subscribe((parts) => parts.user !== user && line.remove());
    setTimeout(() => {
      stop();
      line.remove();
    }, ANNOUNCEMENT_MS);
  }
}
