import type { InitializeResponse } from '@agentclientprotocol/sdk';
import { asJson } from '../../mcp/protocol.js';
import { META } from '../../transport/extensions.js';
import type { GatewayHello } from '../../transport/extensions.js';
import type { GatewaySettings } from '../config/settings.js';
import type { Agent } from '../config/types.js';
import type { User } from '../core.js';
import { opaqueUserId } from '../user-key.js';
import { supportOf } from './agent-support.js';

/** The agent's answer to `initialize`, with what the gateway adds and without what it withholds. */
export function greet(
  answer: InitializeResponse,
  agent: Agent,
  user: User,
  settings: GatewaySettings,
): object {
  const { limits, allowFromClients } = settings;
  const given = asJson(answer.agentCapabilities);
  const { additionalDirectories, systemPrompt = {} } = Object(given.sessionCapabilities);
  const { http, sse } = allowFromClients.includes('http')
    ? Object(given.mcpCapabilities)
    : Object();
  const hello: GatewayHello = {
    user: opaqueUserId(settings, user),
    agent: agent.name,
    agents: user.agents.map(({ name, title }) => ({ name, title })),
    cwd: user.cwd,
    servers: Object.keys(user.mcpServers),
    history: true,
    files: true,
    snapshots: limits.maxSnapshotBytes > 0,
    fork: supportOf(given).fork,
    heartbeatMs: limits.heartbeatMs,
    maxMessageBytes: limits.maxMessageBytes,
  };
  const served = { list: {}, delete: {}, close: {}, resume: {} };
  return {
    ...answer,
    agentCapabilities: {
      ...given,
      loadSession: true,
      mcpCapabilities: { acp: true, http: http === true, sse: sse === true },
      sessionCapabilities: { additionalDirectories, systemPrompt, ...served },
      providers: undefined,
    },
    _meta: { ...asJson(answer._meta), [META]: hello },
  };
}
