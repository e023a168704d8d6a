import '../transport/jitless.js';
import {
  agent,
  PROTOCOL_VERSION,
  RequestError,
  type AgentApp,
  type AgentCapabilities,
  type AuthMethod,
  type AvailableCommand,
  type LoadSessionResponse,
  type SessionConfigOption,
  type SessionMode,
  type SessionUpdate,
  type StopReason,
} from '@agentclientprotocol/sdk';
import { randomId } from '../transport/id.js';
import { VERSION } from '../transport/version.js';
import { createTurn, type MockTurn } from './mock-turn.js';

/** Plays one turn. Returning nothing ends it with `end_turn`; throwing fails it. */
export type MockScript = (turn: MockTurn) => StopReason | void | Promise<StopReason | void>;

export interface MockAgentOptions {
  /** By default it repeats the prompt's text. */
  onPrompt?: MockScript;
  /** What the agent calls itself. */
  title?: string;
  /** Replaces the defaults, key by key. By default it can do everything. */
  capabilities?: AgentCapabilities;
  /** With any, a session opens only after `authenticate`. */
  authMethods?: AuthMethod[];
  /** The first is the mode of a new session. */
  modes?: SessionMode[];
  configOptions?: SessionConfigOption[];
  commands?: AvailableCommand[];
  /** How many conversations one `session/list` answer holds. */
  pageSize?: number;
}

interface MockSession {
  readonly sessionId: string;
  readonly cwd: string;
  readonly history: SessionUpdate[];
  servers: string[];
  title?: string;
  modeId?: string;
  configOptions?: SessionConfigOption[];
  turn?: AbortController;
}

interface Opening {
  sessionId: string;
  cwd: string;
  mcpServers?: { name: string }[];
}

const CAPABILITIES = {
  loadSession: true,
  promptCapabilities: { image: true, audio: true, embeddedContext: true },
  mcpCapabilities: { acp: true, http: false },
  sessionCapabilities: { list: {}, delete: {}, resume: {}, close: {} },
  auth: { logout: {} },
};

/** The stable SDK's own parser would drop MCP-over-ACP declarations. */
const opening = (params: unknown): Opening => params as Opening;

/**
 * A scripted ACP agent that runs in this process and keeps its conversations in memory.
 * Pass it to `createClient({ agent })`, or connect it to any SDK stream.
 */
export function createMockAgent(script: MockScript | MockAgentOptions = {}): AgentApp {
  const options = typeof script === 'function' ? { onPrompt: script } : script;
  const { onPrompt = (turn) => turn.say(turn.text), authMethods = [], pageSize = 20 } = options;
  const { modes, commands } = options;
  const sessions = new Map<string, MockSession>();
  let signedIn = authMethods.length === 0;

  const get = ({ sessionId }: { sessionId: string }): MockSession => {
    if (!signedIn) throw RequestError.authRequired();
    const session = sessions.get(sessionId);
    if (!session) throw RequestError.sessionNotFound(sessionId);
    return session;
  };
  const open = (params: Opening): LoadSessionResponse => {
    const session = get(params);
    session.servers = (params.mcpServers ?? []).map(({ name }) => name);
    const currentModeId = session.modeId ?? modes?.[0]?.id;
    return {
      modes: modes && currentModeId ? { availableModes: modes, currentModeId } : undefined,
      configOptions: session.configOptions,
    };
  };

  return agent({ name: 'mock-agent' })
    .onRequest('initialize', () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: 'mock-agent', title: options.title ?? 'Scripted agent', version: VERSION },
      agentCapabilities: { ...CAPABILITIES, ...options.capabilities },
      authMethods,
    }))
    .onRequest('authenticate', ({ params }) => {
      if (!authMethods.some(({ id }) => id === params.methodId)) throw RequestError.invalidParams();
      signedIn = true;
    })
    .onRequest('logout', () => void (signedIn = authMethods.length === 0))
    .onRequest('session/new', opening, async ({ params, client }) => {
      if (!signedIn) throw RequestError.authRequired();
      const sessionId = randomId();
      const history: SessionUpdate[] = commands
        ? [{ sessionUpdate: 'available_commands_update', availableCommands: commands }]
        : [];
      const { configOptions } = options;
      sessions.set(sessionId, { sessionId, cwd: params.cwd, history, servers: [], configOptions });
      for (const update of history) await client.notify('session/update', { sessionId, update });
      return { sessionId, ...open({ ...params, sessionId }) };
    })
    .onRequest('session/load', opening, async ({ params, client }) => {
      const { sessionId, history } = get(params);
      for (const update of history) await client.notify('session/update', { sessionId, update });
      return open(params);
    })
    .onRequest('session/resume', opening, ({ params }) => open(params))
    .onRequest('session/list', ({ params }) => {
      const start = Number(params.cursor ?? 0);
      const end = start + pageSize;
      const page = [...sessions.values()].reverse().slice(start, end);
      return {
        sessions: page.map(({ sessionId, cwd, title }) => ({ sessionId, cwd, title })),
        nextCursor: end < sessions.size ? String(end) : undefined,
      };
    })
    .onRequest('session/close', ({ params }) => get(params).turn?.abort())
    .onRequest('session/delete', ({ params }) => void sessions.delete(params.sessionId))
    .onRequest('session/set_mode', ({ params }) => void (get(params).modeId = params.modeId))
    .onRequest('session/set_config_option', ({ params }) => {
      const session = get(params);
      session.configOptions = (session.configOptions ?? []).map((option) =>
        option.id === params.configId
          ? ({ ...option, currentValue: params.value } as SessionConfigOption)
          : option,
      );
      return { configOptions: session.configOptions };
    })
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.turn?.abort())
    .onRequest('session/prompt', async ({ params, client, signal: requestSignal }) => {
      const session = get(params);
      const { sessionId, servers, history } = session;
      const { prompt } = params;
      const controller = (session.turn = new AbortController());
      requestSignal.addEventListener('abort', () => controller.abort());
      const { signal } = controller;
      const turn = createTurn(
        { sessionId, cwd: session.cwd, prompt, signal, servers, client },
        (update) => {
          if (update.sessionUpdate === 'session_info_update')
            session.title = update.title ?? undefined;
          history.push(update);
        },
      );
      const messageId = randomId();
      for (const content of prompt) {
        history.push({ sessionUpdate: 'user_message_chunk', content, messageId });
      }
      session.title ??= turn.text.slice(0, 60);
      try {
        const stopReason = await onPrompt(turn);
        return { stopReason: signal.aborted ? 'cancelled' : (stopReason ?? 'end_turn') };
      } catch (error) {
        if (signal.aborted) return { stopReason: 'cancelled' };
        throw error;
      }
    });
}
