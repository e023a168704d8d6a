// How tool calls and Apps are named in AG-UI.
import { createHash } from 'node:crypto';
import { EventType, type Event } from '@ag-ui/core';
import { namesTool } from '../../mcp/match.js';
import type { AppCall } from '../../apps/types.js';
import type { Conversation, ToolCall } from '../../session/state.js';
import { PAGE_SERVER } from '../../mcp/types.js';

/** Names the calls of one conversation, whose list of them only grows, and finds those that run. */
export class CallIndex {
  /** The entry that had each of the agent's ids first. */
  readonly #firstUses = new Map<string, string>();
  #seen = 0;
  /** The list as `running` last saw it, and where it had a running call. */
  #calls: readonly ToolCall[] = [];
  readonly #running = new Set<number>();

  /** The agent's id, made unique where it uses one again. */
  idOf(call: ToolCall, { toolCalls }: Pick<Conversation, 'toolCalls'>): string {
    for (; this.#seen < toolCalls.length; this.#seen++) {
      const { toolCallId, id } = toolCalls[this.#seen]!;
      if (!this.#firstUses.has(toolCallId)) this.#firstUses.set(toolCallId, id);
    }
    const isFirst = call.toolCallId && this.#firstUses.get(call.toolCallId) === call.id;
    return isFirst ? call.toolCallId : `${call.toolCallId}:${call.id}`;
  }

  /** Reads only the calls that have changed. Comparing the others takes a fraction of the time. */
  running({ toolCalls }: Pick<Conversation, 'toolCalls'>): ToolCall[] {
    const before = this.#calls;
    for (let index = 0; toolCalls !== before && index < toolCalls.length; index++) {
      if (toolCalls[index] === before[index]) continue;
      if (toolCalls[index]!.status === 'in_progress') this.#running.add(index);
      else this.#running.delete(index);
    }
    this.#calls = toolCalls;
    return [...this.#running].sort((a, b) => a - b).flatMap((index) => toolCalls[index] ?? []);
  }
}

/** A frontend runs any call that has the name of one of its tools, so the agent's own must differ. */
export function nameOf(call: ToolCall, frontendTools: readonly string[] = []): string {
  const name = call.name || call.title || call.kind || 'tool';
  return frontendTools.includes(name) ? `agent:${name}` : name;
}

/** Whether this is the agent's report of calling a frontend tool: `page_x`, `mcp__page__x` or `page: x`. */
export const reportsFrontendCall = (call: ToolCall, frontendTools: readonly string[]): boolean =>
  frontendTools.some((tool) =>
    ['_', '__'].some((between) => namesTool(call, PAGE_SERVER + between + tool)),
  );

/** Renderers require `serverHash`. It hashes the name, since a server's address is private. */
export const serverHashOf = (server: string): string =>
  createHash('sha256').update(server).digest('hex').slice(0, 32);

export const activityOf = (app: AppCall): Event => ({
  type: EventType.ACTIVITY_SNAPSHOT,
  messageId: app.id,
  activityType: 'mcp-apps',
  content: {
    result: app.result,
    resourceUri: app.resourceUri,
    serverHash: serverHashOf(app.server),
    serverId: app.server,
    toolInput: app.arguments,
  },
  replace: true,
});

export const callEvents = (toolCallId: string, toolCallName: string, input: unknown): Event[] => [
  { type: EventType.TOOL_CALL_START, toolCallId, toolCallName },
  ...argumentEvents(toolCallId, input),
];

export const argumentEvents = (toolCallId: string, input: unknown): Event[] => [
  { type: EventType.TOOL_CALL_ARGS, toolCallId, delta: JSON.stringify(input ?? {}) },
  { type: EventType.TOOL_CALL_END, toolCallId },
];
