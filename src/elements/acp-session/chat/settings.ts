import type { Servers } from '../../../apps/types.js';
import { toProblem, type Problem } from '../../../transport/problem.js';
import type { AcpSession } from '../acp-session.js';
import type { Chat } from './chat.js';

const CHOICES = [
  ['connectOn', 'connect', ['visible', 'interaction', 'manual']],
  ['persist', 'persist', ['tab', 'local', 'off']],
  ['appMessages', 'app-messages', ['gesture', 'send', 'confirm', 'off']],
  ['layout', 'layout', ['inline', 'floating']],
] as const;

type Followed = 'servers' | 'tools' | 'policy' | 'token' | 'sessionId';

function namesOf(servers: Servers | undefined): string[] {
  return Array.isArray(servers) ? servers.map(({ name }) => name) : Object.keys(servers ?? {});
}

/** Hands the element's properties to the client and the App host as they change. */
export class Settings {
  readonly #chat: Chat;
  readonly #seen: Partial<Pick<AcpSession, Followed>> = {};
  readonly #problems = new Map<string, Problem>();
  #names: string[] = [];

  constructor(chat: Chat) {
    this.#chat = chat;
    this.#seen.token = chat.element.token;
    this.#seen.sessionId = chat.element.sessionId;
  }

  /** What is wrong with the properties. The chat goes on without those. */
  get problems(): Problem[] {
    const misspelt = CHOICES.flatMap(([property, attribute, values]) => {
      const value = this.#chat.element[property];
      if (value == null || (values as readonly string[]).includes(value)) return [];
      const message = `The ${attribute} attribute cannot be “${value}”.`;
      return { code: 'bad-attribute', message, remedy: `Use one of: ${values.join(', ')}.` };
    });
    return [...this.#problems.values(), ...misspelt];
  }

  follow(): void {
    const chat = this.#chat;
    const { apps, client, connection } = chat;
    if (chat.player) return;
    this.#on('policy', (policy) => (client.policy = policy));
    this.#on('tools', (tools) => apps.setTools(tools));
    this.#on('servers', (servers) => {
      apps.setServers(servers);
      const added = namesOf(servers).some((name) => !this.#names.includes(name));
      this.#names = namesOf(servers);
      // An agent learns of servers only as a conversation opens, and an empty one costs nothing to replace.
      if (added && connection.session && chat.empty && !chat.element.sessionId) chat.choose();
    });
    this.#on('sessionId', (id) => id && id !== connection.session?.id && chat.choose(id));
    this.#on('token', (token) => {
      // A framework may pass a new function on each render, which is no reason to try again.
      if (typeof token === 'string' && connection.problem) chat.shell.retry();
    });
  }

  #on<Name extends Followed>(name: Name, apply: (value: AcpSession[Name]) => unknown): void {
    const value = this.#chat.element[name];
    if (value === this.#seen[name]) return;
    this.#seen[name] = value;
    try {
      apply(value);
      this.#problems.delete(name);
    } catch (error) {
      this.#problems.set(name, toProblem(error, `bad-${name}`, `Correct the ${name} property.`));
    }
    this.#chat.changed();
  }
}
