// Stores in Node against a real gateway. A tab is one storage, and a reload is a new store on it.
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocket } from 'ws';
import { createConversation } from '../../../src/conversation/conversation.ts';
import { textOf } from '../../../src/conversation/draft.ts';
import { script, scriptedAgent, tempFolder } from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

/** `ada.1` and `ada.2` are two tokens of one user. */
const authenticate = (_, token) => (token?.includes('.') ? { id: token.split('.')[0] } : null);

export const chatAgent = () => scriptedAgent('--chat', '--store', tempFolder()).config;

export function startChatGateway(options) {
  const limits = { maxProcesses: 200 };
  return startGateway({
    agents: { a: chatAgent(), b: chatAgent() },
    authenticate,
    limits,
    ...options,
  });
}

/** A prompt whose turn lasts until `open` is called, and then takes these steps. */
export function gated(...steps) {
  const file = join(tempFolder(), 'open');
  return { text: script(['await', file], ...steps), open: () => writeFileSync(file, '') };
}

export const textsOf = (prompts) => prompts.map(({ content }) => textOf(content));

export class Tab {
  items = new Map();
  sockets = [];

  constructor(gateway, options = {}) {
    const { items, sockets } = this;
    this.options = {
      src: gateway?.acpUrl,
      token: `${randomUUID()}.1`,
      storage: {
        getItem: (key) => items.get(key) ?? null,
        setItem: (key, value) => void items.set(key, value),
        removeItem: (key) => void items.delete(key),
      },
      WebSocket: class extends WebSocket {
        constructor(...args) {
          super(...args);
          sockets.push(this);
        }
      },
      ...options,
    };
    this.store = createConversation(this.options);
  }

  /** A connected tab of a user of its own, unless `options` has a token. */
  static async open(t, gateway, options) {
    const tab = new Tab(gateway, options);
    t.after(() => tab.store.close());
    await tab.store.connect();
    return tab;
  }

  get state() {
    return this.store.getSnapshot();
  }

  get id() {
    return this.state.session.id;
  }

  messages(role) {
    const { timeline = [] } = this.state.session?.getSnapshot() ?? {};
    return textsOf(timeline.filter((entry) => entry.role === role));
  }

  until(check) {
    const what = () => {
      const { status, problem, draft, queue, activity } = this.state;
      const seen = { status, problem, draft, queue, activity, prompts: this.messages('user') };
      return new Error(`Timed out waiting for ${check} in ${JSON.stringify(seen)}`);
    };
    return until(() => check(this.state)).catch(() => Promise.reject(what()));
  }

  /** Resolves once no turn runs, and no prompt is about to start one. */
  idle() {
    return this.until(({ status, queue }) => status === 'ready' && queue.every(({ held }) => held));
  }

  send(text) {
    this.store.setDraft(text);
    this.store.submit();
  }

  /** Starts a turn that lasts until its `open` is called. */
  async hold(...steps) {
    const turn = gated(...steps);
    this.send(turn.text);
    await this.until(() => this.messages('user').includes(turn.text));
    return turn;
  }

  /** A page that is unloaded runs no code, so what closing writes is undone. */
  unload() {
    const stored = [...this.items];
    this.store.close();
    this.items.clear();
    for (const [key, value] of stored) this.items.set(key, value);
  }

  async reload(changes) {
    this.unload();
    this.store = createConversation(Object.assign(this.options, changes));
    await this.store.connect();
  }

  setToken(token) {
    this.options = { ...this.options, token };
    this.store.configure({ token });
  }

  /** What the gateway sends no longer arrives. */
  deafen() {
    for (const socket of this.sockets) socket.pause();
  }

  cut() {
    for (const socket of this.sockets.splice(0)) socket.terminate();
  }
}
