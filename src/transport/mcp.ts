/** The params of an ACP `mcp/message` request: one MCP request from the agent. */
export interface McpRequest {
  /** Always the server's name, so that it means the same to a page that has reloaded. */
  serverId: string;
  /** Unique among open requests. The tunnel ends it with `:` and the agent's own MCP request id. */
  requestId: string;
  method: string;
  params?: Record<string, unknown> | null;
  sessionId?: string | null;
  toolCallId?: string | null;
}

export type McpOutcome =
  { result: unknown } | { error: { code: number; message: string; data?: unknown } };

export interface McpCallContext {
  signal: AbortSignal;
  /** Sends an MCP notification that belongs to this request, such as progress. */
  notify(method: string, params?: Record<string, unknown>): void;
}

/** Answers one MCP request. Failures are outcomes, so it does not reject. */
export type McpHandler = (request: McpRequest, context: McpCallContext) => Promise<McpOutcome>;

/** The least `_meta` that MCP over ACP wants in a request. */
export const MCP_REQUEST_META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
