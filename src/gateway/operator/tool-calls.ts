import { createHash } from 'node:crypto';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { asJson } from '../../mcp/protocol.js';
import { isRecord } from '../../transport/checks.js';
import type { ToolCall } from '../../session/state.js';
import { given } from '../../session/timeline.js';
import { Kept } from '../heap.js';

const MAX_CALLS = 1000;
const MAX_NAME_LENGTH = 4096;
const MAX_LENGTH = 32 * 2 ** 20;

export type ReportedCall = ToolCall & { readonly meta: Record<string, unknown> };

const records = <Item>(list: readonly Item[] | null | undefined): Item[] | undefined =>
  Array.isArray(list) ? (list.filter(isRecord) as Item[]) : undefined;
const text = <Value>(value: Value): Value | undefined =>
  typeof value === 'string' ? value : undefined;

/** An agent's unfinished tool calls. A permission request may give no more than the id of one. */
export class OpenToolCalls {
  readonly #calls = new Map<string, Kept<ReportedCall>>();
  #length = 0;

  /** Returns the call with `update` merged in. */
  merge(sessionId: unknown, update: ToolCallUpdate): ReportedCall {
    const { toolCallId, status, rawInput: input } = update;
    // A digest, because an id may be as long as its message.
    const key = createHash('sha256')
      .update(JSON.stringify([sessionId, toolCallId]))
      .digest('hex');
    const before = this.#take(key)?.value;
    const call = {
      ...(before ?? {
        type: 'tool',
        id: key,
        toolCallId: String(toolCallId),
        content: [],
        locations: [],
      }),
      ...given({
        title: text(update.title),
        name: text(update.name),
        kind: text(update.kind),
        content: records(update.content)?.filter((c) => c.type !== 'diff' || text(c.path)),
        locations: records(update.locations)?.filter(({ path }) => text(path)),
        input,
      }),
      meta: { ...before?.meta, ...asJson(update._meta) },
    } as ReportedCall;
    if (status === 'completed' || status === 'failed') return call;
    const kept = new Kept(call);
    this.#calls.set(key, kept);
    this.#length += kept.length;
    for (const oldest of this.#calls.keys()) {
      if (this.#calls.size <= MAX_CALLS && this.#length <= MAX_LENGTH) break;
      this.#take(oldest);
    }
    return call;
  }

  #take(key: string): Kept<ReportedCall> | undefined {
    const kept = this.#calls.get(key);
    this.#calls.delete(key);
    this.#length -= kept?.length ?? 0;
    return kept;
  }
}

export interface McpTool {
  readonly server: string;
  readonly name: string;
}

/** Agents replace the punctuation in the names of servers and tools. */
export const plainName = (name: string): string =>
  name.slice(0, MAX_NAME_LENGTH).replace(/[^a-z0-9]/gi, '_');

/** Which tool of `servers` a call is. Each agent says it in its own way. */
export function mcpToolOf(call: ReportedCall, servers: readonly string[]): McpTool | undefined {
  const gemini = Object(Object(call.meta['gemini-cli']).mcp) as Record<string, unknown>;
  const codex = Object(call.meta.is_mcp_tool_call && call.input) as Record<string, unknown>;
  const [server, name] = [gemini.server_name ?? codex.server, gemini.tool_name ?? codex.tool];
  if (typeof server === 'string' && typeof name === 'string') return { server, name };
  // Claude's `mcp__server__tool` and OpenCode's `server_tool`. A command's title could be anything.
  const label = call.name ?? call.title ?? '';
  if ((call.kind ?? 'other') !== 'other' || !/^[\w.-]+$/.test(label)) return undefined;
  for (const one of servers.toSorted((a, b) => b.length - a.length)) {
    const prefix = [`mcp__${one}__`, `${one}_`].find((start) =>
      plainName(label).startsWith(plainName(start)),
    );
    if (prefix) return { server: one, name: label.slice(prefix.length) };
  }
  return undefined;
}
