import type { AppHost, Servers } from '../../apps/types.js';
import type { Client } from '../../session/types.js';
import { toProblem, type Problem } from '../../transport/problem.js';
import type { ConversationOptions } from '../types.js';

interface OptionsHost {
  readonly client: Client;
  readonly apps: AppHost;
  serverAdded(): void;
  sessionIdChanged(id: string): void;
  tokenChanged(): void;
}

type Followed = 'servers' | 'tools' | 'policy' | 'token' | 'sessionId';

function namesOf(servers: Servers | undefined): string[] {
  return Array.isArray(servers) ? servers.map(({ name }) => name) : Object.keys(servers ?? {});
}

/** Applies the options that can change while a connection lasts. */
export class LiveOptions {
  /** What is wrong with each option. The conversation goes on without it. */
  readonly problems = new Map<string, Problem>();
  readonly #host: OptionsHost;
  readonly #seen: Pick<ConversationOptions, Followed>;
  #names: string[] = [];

  constructor(host: OptionsHost, { token, sessionId }: ConversationOptions) {
    this.#host = host;
    this.#seen = { token, sessionId };
  }

  apply(options: ConversationOptions): void {
    const host = this.#host;
    const on = <Name extends Followed>(
      name: Name,
      use: (value: ConversationOptions[Name]) => unknown,
    ): void => {
      if (options[name] === this.#seen[name]) return;
      this.#seen[name] = options[name];
      try {
        use(options[name]);
        this.problems.delete(name);
      } catch (error) {
        this.problems.set(name, toProblem(error, `bad-${name}`, `Correct the ${name} property.`));
      }
    };
    on('token', () => host.tokenChanged());
    on('policy', (policy) => (host.client.policy = policy));
    on('tools', (tools) => host.apps.setTools(tools));
    on('servers', (servers) => {
      host.apps.setServers(servers);
      const before = this.#names;
      this.#names = namesOf(servers);
      if (this.#names.some((name) => !before.includes(name))) host.serverAdded();
    });
    on('sessionId', (id) => id && host.sessionIdChanged(id));
  }
}
