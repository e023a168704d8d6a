export { AcpDevtools } from '../elements/acp-devtools/acp-devtools.js';
export { AcpComposer } from '../elements/acp-composer/acp-composer.js';
export { AcpHistory } from '../elements/acp-history/acp-history.js';
export { AcpOptions } from '../elements/acp-options/acp-options.js';
export { AcpPlan } from '../elements/acp-plan/acp-plan.js';
export { AcpChanges } from '../elements/acp-changes/acp-changes.js';
export { AcpRequests } from '../elements/acp-requests/acp-requests.js';
export { AcpTranscript } from '../elements/acp-transcript/acp-transcript.js';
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
  OpenFileDetail,
  PermissionDetail,
  PromptDetail,
  SessionStatus,
  StatusDetail,
  ToggleDetail,
  TurnEndDetail,
  UpdateDetail,
} from '../elements/acp-session/types.js';
export type { MessageAction, Renderers } from '../elements/transcript/extensions.js';
export type { StringKey, Strings } from '../elements/strings.js';
export type { ConversationStore, ConversationState, Mention } from '../conversation/types.js';
export type { PageTool, Servers } from '../apps/types.js';
export type { Problem } from '../transport/problem.js';
