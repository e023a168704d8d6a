import type { ClientCapabilities, InitializeResponse } from '@agentclientprotocol/sdk';
import { ownMeta, type GatewayHello } from '../transport/extensions.js';
import type { ClientOptions, ClientState } from './types.js';

export function clientCapabilities({ fs, terminal }: ClientOptions): ClientCapabilities {
  // The stable SDK has no type for `cursors`.
  const session = { compaction: {}, notices: {}, configOptions: { boolean: {} }, cursors: {} };
  return {
    fs: { readTextFile: Boolean(fs?.readTextFile), writeTextFile: Boolean(fs?.writeTextFile) },
    terminal: Boolean(terminal),
    session,
    subagents: {},
    plan: {},
    elicitation: { form: {}, url: {} },
    auth: { terminal: true },
    // Asks agents to send a command's output as it comes, and the whole command of a terminal sign-in.
    _meta: { terminal_output: true, 'terminal-auth': true },
  };
}

export function agentCapabilities(response?: InitializeResponse): ClientState['capabilities'] {
  const { promptCapabilities, sessionCapabilities, mcpCapabilities, loadSession, auth } =
    response?.agentCapabilities ?? {};
  return {
    image: Boolean(promptCapabilities?.image),
    audio: Boolean(promptCapabilities?.audio),
    embeddedContext: Boolean(promptCapabilities?.embeddedContext),
    mcp: Boolean((mcpCapabilities as { acp?: boolean } | undefined)?.acp),
    load: Boolean(loadSession),
    list: Boolean(sessionCapabilities?.list),
    resume: Boolean(sessionCapabilities?.resume),
    close: Boolean(sessionCapabilities?.close),
    delete: Boolean(sessionCapabilities?.delete),
    logout: Boolean(auth?.logout),
    fork: Boolean(
      ownMeta<GatewayHello>(response)?.fork ?? (loadSession && Object(sessionCapabilities).fork),
    ),
  };
}
