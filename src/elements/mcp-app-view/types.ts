import type {
  CreateMessageRequest,
  CreateMessageResult,
  CreateMessageResultWithTools,
} from '@modelcontextprotocol/client';
import type { SandboxRules } from '../../sandbox/grant.js';
import type { ContentBlock } from '../../session/state.js';
import type { HttpServer, InPageServer } from '../../mcp/types.js';
import type { Problem } from '../../transport/problem.js';

/** What becomes of an App's `ui/message`. `gesture` sends it if the user just acted in that App, and asks otherwise. */
export type AppMessages = 'gesture' | 'send' | 'confirm' | 'off';

/** A URL or a server object; with `for`, also the name of one of that conversation's servers. */
export type AppServer = string | HttpServer | InPageServer | (() => InPageServer);

export type AppDisplayMode = 'inline' | 'fullscreen' | 'pip';

export type AppViewStatus = 'idle' | 'loading' | 'ready' | 'closed' | 'error';

/** Each holds for one App. */
export interface AppLimits {
  /** The size of its HTML. Default: 16 MiB. */
  htmlBytes: number;
  /** The size of its view state as JSON. Default: 256 KiB. */
  viewStateBytes: number;
  /** The length of the keys and values in its `localStorage`. Default: 5 MiB. */
  storageBytes: number;
  /** Default: 100. */
  requestsPerSecond: number;
  /** Its `ui/message` requests. Default: 10. */
  messagesPerMinute: number;
  /** How long it may take over its handshake before the view says so. Default: 10,000. */
  startMs: number;
  /** How long a tool call may go with no progress before the user is told. It holds for tools with no App too. Default: 30,000. */
  silenceMs: number;
  /** How long it may take over `ui/resource-teardown`. Default: 2,000. */
  teardownMs: number;
}

/** What the page lets Apps do. An App takes these settings when its frame starts. */
export interface AppSandbox extends SandboxRules {
  /**
   * Runs Apps with the origin of `sandbox-url`, which gives them storage and lets them use the
   * camera and microphone. That origin must hold nothing else, and its page must name this one.
   */
  dedicatedOrigin?: boolean;
  /** Lets Apps open the browser's `alert`, `confirm`, `prompt` and print dialogs, which block the page. */
  dialogs?: boolean;
  limits?: Partial<AppLimits>;
}

/** Which App something comes from. */
export interface AppIdentity {
  readonly server: string;
  readonly tool: string;
  /** Its display name. */
  readonly app: string;
}

/** Answers an App's `sampling/createMessage` with a model of the page's choice. Throw to refuse. */
export type SamplingHandler = (
  params: CreateMessageRequest['params'],
  context: AppIdentity & { readonly signal: AbortSignal },
) => Promise<CreateMessageResult | CreateMessageResultWithTools>;

export interface AppMessageDetail extends AppIdentity {
  readonly content: readonly ContentBlock[];
}

export interface AppOpenLinkDetail extends AppIdentity {
  readonly url: string;
}

export interface AppLogDetail extends AppIdentity {
  readonly level: string;
  readonly logger?: string;
  readonly data: unknown;
}

declare global {
  interface HTMLElementEventMap {
    'mcp-app-message': CustomEvent<AppMessageDetail>;
    'mcp-app-open-link': CustomEvent<AppOpenLinkDetail>;
    'mcp-app-log': CustomEvent<AppLogDetail>;
    'mcp-app-error': CustomEvent<Problem>;
  }
}
