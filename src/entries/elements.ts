export { AcpDevtools } from '../elements/acp-devtools/acp-devtools.js';
export { AcpSession } from '../elements/acp-session/acp-session.js';
export { defineElements, type TagNames } from '../elements/define.js';
export { McpAppView } from '../elements/mcp-app-view/mcp-app-view.js';
export type {
  AppDisplayMode,
  AppIdentity,
  AppLimits,
  AppLogDetail,
  AppMessageDetail,
  AppMessages,
  AppOpenLinkDetail,
  AppSandbox,
  AppServer,
  AppViewStatus,
  SamplingHandler,
} from '../elements/mcp-app-view/types.js';
