import '../transport/jitless.js';
import type { ClientContext } from '@agentclientprotocol/sdk';
import { randomId } from '../transport/id.js';
import { ProblemError } from '../transport/problem.js';
import { ClientCore } from './core.js';
import { CONNECTION_LOST } from './reconnector.js';
import type { Capability, Client, ClientOptions } from './types.js';

/** A headless ACP client. It connects when it is first used. */
export function createClient(options: ClientOptions): Client {
  const need = async (capability: Capability, what: string): Promise<void> => {
    await client.connect();
    if (client.getSnapshot().capabilities[capability]) return;
    throw new ProblemError({
      code: 'unsupported',
      message: `This agent cannot ${what}.`,
      remedy: `Check capabilities.${capability} first, or use another agent.`,
    });
  };

  /** For a request that must not be repeated unasked. */
  const callOnce = async <Result>(
    request: (agent: ClientContext) => Promise<Result>,
  ): Promise<Result> => {
    await client.connect();
    const answer = await core.once(async (agent) => ({ result: await request(agent) }));
    if (!answer) throw new ProblemError(CONNECTION_LOST);
    return answer.result;
  };

  const signedIn = <Value>(value: Value): Value => {
    if (client.getSnapshot().status === 'auth-required') core.store.patch({ status: 'ready' });
    return value;
  };

  const client: Client = {
    connectionId: options.connectionId ?? randomId(),
    policy: options.policy,
    getSnapshot: () => core.store.getSnapshot(),
    subscribe: (listener) => core.store.subscribe(listener),
    [Symbol.asyncIterator]: () => core.store[Symbol.asyncIterator](),
    on: (name, listener) => core.on(name, listener),
    connect: () => core.reconnector.connect(),
    close: () => core.close(),

    newSession: (options = {}) => core.sessions.create(options).then(signedIn),
    loadSession: (id, { cwd = core.history.find(id)?.cwd, instructions } = {}) =>
      core.sessions.load(id, { cwd, instructions }, true).then(signedIn),
    resumeSession: (id, { cwd = core.history.find(id)?.cwd, instructions } = {}) =>
      core.sessions.load(id, { cwd, instructions }, false).then(signedIn),
    async listSessions(listing) {
      await need('list', 'list its conversations');
      return core.history.list(listing);
    },
    async deleteSession(sessionId) {
      await need('delete', 'delete conversations');
      core.sessions.find(sessionId)?.cancel();
      await core.call((agent) => agent.request('session/delete', { sessionId }));
      core.sessions.find(sessionId)?.dispose();
      core.history.remove(sessionId);
      core.emit('deleted', { sessionId });
    },

    async authenticate(methodId, { apiKey } = {}) {
      await client.connect();
      const method = client.getSnapshot().authMethods.find(({ id }) => id === methodId);
      // Gemini takes the key itself, and Codex an object.
      const bare = Object(method?._meta?.['api-key']).provider === 'google';
      const _meta = apiKey ? { 'api-key': bare ? apiKey : { apiKey } } : undefined;
      signedIn(await callOnce((agent) => agent.request('authenticate', { methodId, _meta })));
    },
    async logout() {
      await need('logout', 'sign out');
      await core.call((agent) => agent.request('logout', {}));
      for (const session of core.sessions.open) session.forgetAnswer();
      core.history.clear();
      core.store.patch({ status: 'auth-required' });
    },

    attend: () => core.attendance.attend(),
    answerElicitation: (id, answer) => core.elicitations.answer(id, answer),
    identify: () => core.identify(),
    elicit: (question, signal) => core.elicitations.ask(question, signal),
    request: (method, params) => callOnce((agent) => agent.request(method, params)),
    mcpServers: () => core.mcpServers(),
    secrets: () => [core.endpoint?.token ?? '', client.connectionId],
    relay: async () => core.endpoint?.relay(),
    provide(provider) {
      core.mcp.provider = provider;
      return () => {
        if (core.mcp.provider === provider) core.mcp.provider = undefined;
      };
    },
  };
  const core = new ClientCore(client, options);
  return client;
}
