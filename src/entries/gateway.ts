import { createAgUiRoutes } from '../ag-ui/routes.js';
import { toSettings } from '../gateway/config/settings.js';
import type { GatewayOptions } from '../gateway/config/types.js';
import { assembleGateway } from '../gateway/gateway.js';
import type { Gateway } from '../gateway/gateway.js';

export { loadConfig } from '../gateway/config/load.js';
export type {
  AgentConfig,
  GatewayConfig,
  GatewayOptions,
  GatewayUser,
  GuestsConfig,
  Limits,
  TurnEnd,
  SandboxConfig,
} from '../gateway/config/types.js';
export type { Gateway } from '../gateway/gateway.js';
export type { McpServerConfig } from '../gateway/mcp-types.js';

/**
 * Makes a gateway. Call `listen()` on it, or mount its `handle` and `upgrade` on your own server.
 * Throws an error that names the key if an option is not valid.
 */
export function createGateway(options: GatewayOptions = {}): Gateway {
  return assembleGateway(toSettings(options), [createAgUiRoutes]);
}
