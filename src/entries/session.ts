export { createAppHost } from '../apps/host.js';
export { createConversation } from '../conversation/conversation.js';
export type {
  Attachment,
  ConversationStore,
  ConversationEvents,
  ConversationOptions,
  ConversationState,
  ConversationStorage,
  Mention,
  Notice,
} from '../conversation/types.js';
export type { Recording } from '../replay/format.js';
export { record } from '../replay/record.js';
export { createClient } from '../session/client.js';
export { ProblemError, type Problem } from '../transport/problem.js';
export { tapStream, type WireEvent } from '../transport/streams.js';
export type {
  AppCall,
  AppHost,
  AppHostOptions,
  AppHostState,
  PageTool,
  Servers,
} from '../apps/types.js';
export type { Store } from '../transport/store.js';
export type { PromptOrigin } from '../transport/extensions.js';
export type * from '../session/state.js';
export type {
  AuditRecord,
  Capability,
  Client,
  ClientEvents,
  ClientOptions,
  ClientState,
  Decision,
  Elicitation,
  ElicitationAnswer,
  FileSystemCallbacks,
  Policy,
  PolicyRule,
  PromptOptions,
  Session,
  SessionOptions,
  SessionSummary,
  TerminalCallback,
  Token,
} from '../session/types.js';
