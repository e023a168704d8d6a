export {
  AcpDevtools,
  AcpSession,
  createComponents,
  McpAppView,
  type AcpDevtoolsProps,
  type AcpSessionProps,
  type McpAppViewProps,
} from '../react/components.js';
export { usePermissions, useSession, useToolCalls, type SessionSource } from '../react/hooks.js';
