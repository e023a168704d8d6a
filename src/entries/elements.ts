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
export type {
  PermissionDetail,
  PromptDetail,
  SessionStatus,
  StatusDetail,
  TurnEndDetail,
  UpdateDetail,
} from '../elements/acp-session/types.js';
export type { StringKey, Strings } from '../elements/strings.js';
export type { PageTool, Servers } from '../apps/types.js';
export type { Problem } from '../transport/problem.js';
