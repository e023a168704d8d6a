// What the facade and the engine ask of each other. All of it crosses a MessagePort, which drops an
// error's fields, so whatever can fail answers with an outcome.
import type { McpOutcome, McpRequest } from '../transport/mcp.js';
import type { SignInCommand } from '../mcp/oauth/types.js';
import type { Json, List, Progress, ServerInfo } from '../mcp/protocol.js';
import type { Exchange, HttpServer, ServerState, Sidecar, SidecarEvent } from '../mcp/types.js';

export type EngineSource = HttpServer | 'relay' | 'in-page';

export interface EngineApi {
  /** Replaces the server of that name. Resolves when it is ready or has failed. */
  add(server: { name: string; source: EngineSource }): Promise<void>;
  remove(name: string): void;
  reconnect(name: string): Promise<void>;
  signIn(request: { server: string; command: SignInCommand }): Promise<McpOutcome>;
  /** Its progress comes back under `ticket`. */
  forward(call: { ticket: number; request: McpRequest }, signal: AbortSignal): Promise<McpOutcome>;
  template(wanted: { server: string; uri: string; maxBytes?: number }): Promise<McpOutcome>;
  launch(call: Parameters<Sidecar['launch']>[0], signal: AbortSignal): Promise<McpOutcome>;
  appRequest(request: Omit<Exchange, 'result'>, signal: AbortSignal): Promise<McpOutcome>;
  openView(view: {
    server: string;
    appPort: MessagePort;
    hostPort: MessagePort;
    callId: string;
  }): void;
  exchanges(): Exchange[];
  dropRelay(): void;
  trace(on: boolean): void;
}

export interface FacadeApi {
  state(update: { state: ServerState; info?: ServerInfo }): void;
  changed(change: { server: string; list: List }): void;
  notified(notice: { server: string; method: string; params: Json }): void;
  progress(report: { ticket: number; progress: Progress }): void;
  event(event: SidecarEvent): void;
  roots(): string[];
  loadSignIn(server: string): string | undefined;
  saveSignIn(record: { server: string; text: string }): void;
  /** Where the gateway's relay is. */
  relay(): Promise<McpOutcome>;
  /** Connects the in-page server of that name to the other end of `port`. */
  connect(to: { server: string; port: MessagePort }): Promise<McpOutcome>;
  elicit(question: { server: string; params: Json }, signal: AbortSignal): Promise<Json>;
}
