import type {
  CallToolResult,
  CreateMessageRequest,
  CreateMessageResult,
  CreateMessageResultWithTools,
  LoggingMessageNotification,
  Tool,
} from '@modelcontextprotocol/client';
import type {
  McpUiDisplayMode,
  McpUiDownloadFileRequest,
  McpUiHostCapabilities,
  McpUiHostContext,
  McpUiMessageRequest,
  McpUiUpdateModelContextRequest,
} from '@modelcontextprotocol/ext-apps/app-bridge';

/** How far the App's tool call has come. */
export interface CallProgress {
  readonly status: 'streaming' | 'running' | 'done' | 'cancelled';
  readonly arguments: Record<string, unknown>;
  readonly result?: CallToolResult;
  readonly reason?: string;
}

export interface BridgeSettings {
  capabilities: McpUiHostCapabilities;
  context: McpUiHostContext;
  requestsPerSecond: number;
}

/** The answer to a request that the user or the page may turn down. */
export type Verdict = { isError?: true; message?: string };

/** What a view asks of its bridge. */
export interface BridgeApi {
  /** Comes first. The App is not heard until then. */
  start(settings: BridgeSettings): void;
  setContext(context: McpUiHostContext): void;
  setCall(call: CallProgress): void;
  /** Calls a tool that the App registered. */
  callTool(
    params: { name: string; arguments: Record<string, unknown> },
    signal: AbortSignal,
  ): Promise<CallToolResult>;
  /** Resolves when the App has answered `ui/resource-teardown`. */
  teardown(nothing: undefined, signal: AbortSignal): Promise<void>;
}

/** What a bridge asks of its view. Every argument has passed the protocol's schema. */
export interface ViewApi {
  /** The handshake is over. `modes` are those that the App named in it. */
  initialized(app: { modes?: McpUiDisplayMode[] }): void;
  resize(height: number): void;
  log(entry: LoggingMessageNotification['params']): void;
  setTools(tools: Tool[]): void;
  requestTeardown(): void;
  /** From the bootstrap in the App's frame. It has passed no schema. */
  report(report: unknown): void;
  /** The App sent so much that the bridge has stopped listening. */
  flooded(): void;
  /** A request of the App has been answered with an error. */
  failed(request: { method: string; message: string }): void;
  authorize(
    call: { name: string; input: unknown; readOnly: boolean },
    signal: AbortSignal,
  ): Promise<boolean>;
  message(params: McpUiMessageRequest['params'], signal: AbortSignal): Promise<Verdict>;
  setModelContext(params: McpUiUpdateModelContextRequest['params']): void;
  openLink(url: string, signal: AbortSignal): Promise<Verdict>;
  download(params: McpUiDownloadFileRequest['params'], signal: AbortSignal): Promise<Verdict>;
  requestDisplayMode(mode: McpUiDisplayMode): Promise<McpUiDisplayMode>;
  setViewState(state: Record<string, unknown> | null): void;
  sample(
    params: CreateMessageRequest['params'],
    signal: AbortSignal,
  ): Promise<CreateMessageResult | CreateMessageResultWithTools>;
}
