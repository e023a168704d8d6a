// The ACP methods of the scripted agent. What it says is in ./scenes.
import * as acp from '@agentclientprotocol/sdk';
import { commands, play } from './scenes/index.js';
import { Session } from './session.js';
import { Turn, type Account } from './turn.js';

export interface AgentOptions {
  fast: boolean;
  data?: string;
}

const DESCRIPTION: acp.InitializeResponse = {
  protocolVersion: acp.PROTOCOL_VERSION,
  agentInfo: { name: 'demo', title: 'Demo agent (scripted)', version: '1.0.0' },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, audio: true, embeddedContext: true },
    mcpCapabilities: { http: true },
    sessionCapabilities: { close: {} },
    auth: { logout: {} },
  },
  authMethods: [{ id: 'guest', name: 'Continue as a guest', description: 'No account is needed.' }],
};

export function createAgent({ fast, data }: AgentOptions): acp.AgentApp {
  const sessions = new Map<string, Session>();
  /** What can be cancelled: running turns and subagents, by session id. */
  const running = new Map<string, AbortController>();
  const account: Account = { status: 'anonymous' };
  let capabilities: acp.ClientCapabilities = {};

  const admit = (): void => {
    if (account.status === 'signed-out') throw acp.RequestError.authRequired();
  };

  const find = (id: string): Session => {
    const session = sessions.get(id);
    if (!session) throw acp.RequestError.resourceNotFound(id);
    return session;
  };

  const open = (session: Session, client: acp.AgentContext): acp.LoadSessionResponse => {
    sessions.set(session.id, session);
    const update = {
      sessionUpdate: 'available_commands_update',
      availableCommands: commands,
    } as const;
    // After the response, from which the client learns the session's id.
    setImmediate(() => void client.notify('session/update', { sessionId: session.id, update }));
    return { modes: session.modes, configOptions: session.configOptions(capabilities) };
  };

  return acp
    .agent({ name: 'demo' })
    .onRequest('initialize', ({ params }) => {
      capabilities = params.clientCapabilities ?? {};
      return DESCRIPTION;
    })
    .onRequest('authenticate', () => void (account.status = 'signed-in'))
    .onRequest('logout', () => void (account.status = 'signed-out'))
    .onRequest('session/new', ({ params, client }) => {
      admit();
      const session = Session.create(params, data);
      return { sessionId: session.id, ...open(session, client) };
    })
    .onRequest('session/load', async ({ params, client }) => {
      admit();
      const session = sessions.get(params.sessionId) ?? Session.read(params, data);
      session.servers.declare(params.mcpServers);
      for (const notification of session.history) {
        await client.notify('session/update', notification);
      }
      return open(session, client);
    })
    .onRequest('session/close', ({ params: { sessionId } }) => {
      running.get(sessionId)?.abort();
      find(sessionId).servers.declare([]);
    })
    .onRequest('session/set_mode', ({ params }) => find(params.sessionId).setMode(params.modeId))
    .onRequest('session/set_config_option', ({ params }) => {
      const session = find(params.sessionId);
      session.setOption(params.configId, params.value);
      return { configOptions: session.configOptions(capabilities) };
    })
    .onNotification('session/cancel', ({ params }) => running.get(params.sessionId)?.abort())
    .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
      admit();
      const session = find(sessionId);
      const stop = new AbortController();
      const { signal } = stop;
      const setting = { session, prompt, client, capabilities, account, running, fast };
      running.set(sessionId, stop);
      try {
        return { stopReason: await play(new Turn(setting, sessionId, signal)) };
      } catch (error) {
        if (signal.aborted) return { stopReason: 'cancelled' };
        throw error;
      } finally {
        running.delete(sessionId);
      }
    });
}
