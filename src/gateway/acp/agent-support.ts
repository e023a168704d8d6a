import type { AgentCapabilities } from '@agentclientprotocol/sdk';
import { asJson } from '../../mcp/protocol.js';

/** What the gateway needs to know of an agent's capabilities. Those may be large, so they are not kept. */
export interface AgentSupport {
  /** The method that brings a conversation from an earlier process into this one. */
  readonly reopenMethod: string | undefined;
  readonly close: boolean;
  readonly delete: boolean;
  readonly fork: boolean;
  /** Otherwise, instructions go with a prompt. */
  readonly systemPrompt: boolean;
  readonly mcpOverAcp: boolean;
  readonly mcpOverHttp: boolean;
}

export function supportOf(capabilities?: AgentCapabilities): AgentSupport {
  const { loadSession, sessionCapabilities, mcpCapabilities } = asJson(capabilities);
  const [session, mcp] = [asJson(sessionCapabilities), asJson(mcpCapabilities)];
  const reopenMethod = loadSession ? 'session/load' : session.resume ? 'session/resume' : undefined;
  return {
    reopenMethod,
    close: Boolean(session.close),
    delete: Boolean(session.delete),
    fork: Boolean(session.fork && reopenMethod),
    systemPrompt: Boolean(session.systemPrompt),
    mcpOverAcp: Boolean(mcp.acp),
    mcpOverHttp: Boolean(mcp.http),
  };
}
