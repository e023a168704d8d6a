import type {
  AgentContext,
  ContentBlock,
  PermissionOption,
  PlanEntry,
  RequestPermissionRequest,
  SessionUpdate,
  ToolCall,
} from '@agentclientprotocol/sdk';
import { randomId } from '../transport/id.js';
import { MCP_REQUEST_META, type McpOutcome } from '../transport/mcp.js';
import { messageOf } from '../transport/problem.js';

/** Streams text in pieces of `chunk` characters, `delayMs` apart. By default it comes at once. */
export interface Pace {
  chunk?: number;
  delayMs?: number;
}

export type MockToolCall = Partial<ToolCall> & Pick<ToolCall, 'title'>;

export interface MockToolResult {
  content: ContentBlock[];
  structuredContent?: unknown;
  isError?: boolean;
}

/** What a script can do in one turn. Once the turn is cancelled, each helper rejects. */
export interface MockTurn {
  readonly sessionId: string;
  /** The session's folder. */
  readonly cwd: string;
  readonly prompt: readonly ContentBlock[];
  /** The prompt's text blocks, joined. */
  readonly text: string;
  readonly signal: AbortSignal;
  /** The names of the MCP servers that the client offered. */
  readonly servers: readonly string[];
  /** The SDK's handle on the client, for what has no helper. */
  readonly client: AgentContext;
  update(update: SessionUpdate): Promise<void>;
  say(content: string | ContentBlock, pace?: Pace): Promise<void>;
  think(text: string, pace?: Pace): Promise<void>;
  /** A string is a pending step. */
  plan(steps: readonly (string | (Partial<PlanEntry> & { content: string }))[]): Promise<void>;
  /** Shows a call in progress, awaits `run`, and completes it with the text or fields that `run` gives. If `run` throws, the call fails. */
  tool(
    call: MockToolCall,
    run?: (toolCallId: string) => ToolOutput | Promise<ToolOutput>,
  ): Promise<void>;
  /** Resolves with the chosen option, or undefined if the request was cancelled. */
  askPermission(
    call: MockToolCall,
    options?: PermissionOption[],
  ): Promise<PermissionOption | undefined>;
  listTools(server: string): Promise<{ name: string; description?: string }[]>;
  /** Calls an MCP tool through the client's sidecar, and shows it as a tool call. */
  callTool(server: string, name: string, input?: Record<string, unknown>): Promise<MockToolResult>;
}

type ToolOutput = string | Partial<ToolCall> | undefined | void;

const OPTIONS: PermissionOption[] = [
  { optionId: 'allow', name: 'Allow', kind: 'allow_once' },
  { optionId: 'always', name: 'Always allow', kind: 'allow_always' },
  { optionId: 'deny', name: 'Deny', kind: 'reject_once' },
];

const asText = (text: string): ContentBlock => ({ type: 'text', text });

export function createTurn(
  metadata: Pick<MockTurn, 'sessionId' | 'cwd' | 'prompt' | 'signal' | 'servers' | 'client'>,
  record: (update: SessionUpdate) => void,
): MockTurn {
  const { sessionId, signal, client } = metadata;

  const update = async (change: SessionUpdate): Promise<void> => {
    signal.throwIfAborted();
    record(change);
    await client.notify('session/update', { sessionId, update: change });
  };

  const stream = async (
    sessionUpdate: 'agent_message_chunk' | 'agent_thought_chunk',
    content: string | ContentBlock,
    { chunk = Infinity, delayMs }: Pace = {},
  ): Promise<void> => {
    if (typeof content !== 'string') return update({ sessionUpdate, content });
    for (let start = 0; start < content.length; start += chunk) {
      await update({ sessionUpdate, content: asText(content.slice(start, start + chunk)) });
      if (delayMs !== undefined) await new Promise((resolve) => setTimeout(resolve, delayMs));
    }
  };

  const mcp = async <Result>(
    serverId: string,
    method: string,
    params: object,
    toolCallId?: string,
  ): Promise<Result> => {
    const request = { serverId, requestId: randomId(), sessionId, toolCallId, method };
    const outcome = await client.request<McpOutcome>(
      'mcp/message',
      { ...request, params: { ...params, _meta: MCP_REQUEST_META } },
      { cancellationSignal: signal },
    );
    if ('error' in outcome) throw new Error(outcome.error.message);
    return outcome.result as Result;
  };

  const tool: MockTurn['tool'] = async (call, run) => {
    const { toolCallId = randomId() } = call;
    await update({ sessionUpdate: 'tool_call', status: 'in_progress', ...call, toolCallId });
    const textual = (text: string): Partial<ToolCall> => ({
      content: [{ type: 'content', content: asText(text) }],
    });
    let fields: Partial<ToolCall>;
    try {
      const output = await run?.(toolCallId);
      fields = typeof output === 'string' ? textual(output) : (output ?? {});
    } catch (error) {
      fields = { ...textual(messageOf(error)), status: 'failed' };
    }
    await update({ sessionUpdate: 'tool_call_update', status: 'completed', ...fields, toolCallId });
  };

  return {
    ...metadata,
    text: metadata.prompt.map((block) => (block.type === 'text' ? block.text : '')).join(''),
    update,
    tool,
    say: (content, pace) => stream('agent_message_chunk', content, pace),
    think: (text, pace) => stream('agent_thought_chunk', text, pace),
    plan: (steps) =>
      update({
        sessionUpdate: 'plan',
        entries: steps.map((step) => ({
          priority: 'medium',
          status: 'pending',
          ...(typeof step === 'string' ? { content: step } : step),
        })),
      }),
    async askPermission(call, options = OPTIONS) {
      signal.throwIfAborted();
      const toolCall = { toolCallId: randomId(), ...call };
      const request: RequestPermissionRequest = { sessionId, toolCall, options };
      const { outcome } = await client.request('session/request_permission', request);
      if (outcome.outcome === 'cancelled') return undefined;
      return options.find(({ optionId }) => optionId === outcome.optionId);
    },
    listTools: async (server) =>
      (await mcp<{ tools: { name: string }[] }>(server, 'tools/list', {})).tools,
    async callTool(server, name, input = {}) {
      let result: MockToolResult = { content: [] };
      await tool({ title: `${server}: ${name}`, name, rawInput: input }, async (id) => {
        const params = { name, arguments: input };
        result = await mcp<MockToolResult>(server, 'tools/call', params, id).catch((error) => ({
          content: [asText(messageOf(error))],
          isError: true,
        }));
        const content = result.content.map(
          (block) => ({ type: 'content', content: block }) as const,
        );
        return { content, status: result.isError ? 'failed' : 'completed' };
      });
      return result;
    },
  };
}
