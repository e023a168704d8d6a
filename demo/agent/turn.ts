// What a scene can do. Once its turn is cancelled, each of these rejects, which ends the scene.
import type * as acp from '@agentclientprotocol/sdk';
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { Session } from './session.js';

export interface Account {
  status: 'anonymous' | 'signed-in' | 'signed-out';
}

export interface Setting {
  session: Session;
  prompt: acp.ContentBlock[];
  client: acp.AgentContext;
  capabilities: acp.ClientCapabilities;
  account: Account;
  running: Map<string, AbortController>;
  fast: boolean;
}

export interface Scene {
  /** Its slash command. */
  name: string;
  description: string;
  /** What the command takes. */
  hint?: string;
  /** The plain words that start it too. */
  cue?: RegExp;
  play(turn: Turn, input: string): Promise<acp.StopReason | void>;
}

export interface McpCallOptions {
  title?: string;
  /** Earlier states of the input, sent as a model's would be while it writes them. */
  drafts?: readonly object[];
}

const OPTIONS: acp.PermissionOption[] = [
  { optionId: 'allow', name: 'Allow', kind: 'allow_once' },
  { optionId: 'always', name: 'Always allow', kind: 'allow_always' },
  { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
];

export const textContent = (text: string): acp.ToolCallContent[] => [
  { type: 'content', content: { type: 'text', text } },
];

/** Keeps the words of a user or a server from being read as Markdown. */
export const literal = (text: string): string =>
  text.replace(/[\\`*_[\]<>|~&#]/g, '\\$&').replace(/\s+/g, ' ');

export class Turn {
  readonly setting: Setting;
  readonly session: Session;
  /** The session that it speaks in, which for a subagent is its own. */
  readonly sessionId: string;
  readonly signal: AbortSignal;

  constructor(setting: Setting, sessionId: string, signal: AbortSignal) {
    this.setting = setting;
    this.session = setting.session;
    this.sessionId = sessionId;
    this.signal = signal;
  }

  /** The prompt's text, with the context that came along. */
  get text(): string {
    return this.setting.prompt
      .flatMap((block) => (block.type === 'text' ? block.text : []))
      .join('\n');
  }

  async pause(ms: number): Promise<void> {
    if (this.setting.fast) return;
    await setTimeout(this.session.model === 'brisk' ? ms / 4 : ms, null, { signal: this.signal });
  }

  async update(update: acp.SessionUpdate): Promise<void> {
    this.signal.throwIfAborted();
    const notification = { sessionId: this.sessionId, update };
    this.session.record(notification);
    await this.setting.client.notify('session/update', notification);
  }

  async say(content: string | acp.ContentBlock): Promise<void> {
    if (typeof content === 'string') await this.#stream('agent_message_chunk', content);
    else await this.update({ sessionUpdate: 'agent_message_chunk', content });
  }

  async think(text: string): Promise<void> {
    if (this.session.thoughts) await this.#stream('agent_thought_chunk', text);
  }

  /** Shows the steps, of which the first `done` are complete and the next is under way. */
  plan(steps: readonly string[], done: number): Promise<void> {
    const entries = steps.map((content, index): acp.PlanEntry => {
      const open = index === done ? 'in_progress' : 'pending';
      return { content, priority: 'medium', status: index < done ? 'completed' : open };
    });
    return this.update({ sessionUpdate: 'plan', entries });
  }

  async startTool(fields: Omit<acp.ToolCall, 'toolCallId'>): Promise<acp.ToolCall> {
    const call: acp.ToolCall = { toolCallId: randomUUID(), status: 'pending', ...fields };
    await this.update({ sessionUpdate: 'tool_call', ...call });
    return call;
  }

  changeTool({ toolCallId }: acp.ToolCall, changes: Partial<acp.ToolCallUpdate>): Promise<void> {
    return this.update({ sessionUpdate: 'tool_call_update', toolCallId, ...changes });
  }

  /** Asks for permission. A call that is not allowed is marked as failed. */
  async permit(toolCall: acp.ToolCall): Promise<boolean> {
    const { allowed } = this.session;
    if (allowed.has(toolCall.title)) return true;
    const request: acp.RequestPermissionRequest = {
      sessionId: this.sessionId,
      toolCall,
      options: OPTIONS,
    };
    const { outcome } = await this.setting.client.request('session/request_permission', request);
    this.signal.throwIfAborted();
    const answer = outcome.outcome === 'selected' ? outcome.optionId : undefined;
    if (answer === 'always') allowed.add(toolCall.title);
    if (answer === 'allow' || answer === 'always') return true;
    await this.changeTool(toolCall, { status: 'failed' });
    return false;
  }

  /** Calls an MCP tool and shows it as a tool call. Resolves with the text of its result. */
  async callTool(
    server: string,
    name: string,
    input: Record<string, unknown>,
    { title = `${server}: ${name}`, drafts = [] }: McpCallOptions = {},
  ): Promise<{ text: string; failed: boolean }> {
    const call = await this.startTool({ title, name, kind: 'other' });
    for (const rawInput of drafts) {
      await this.changeTool(call, { rawInput });
      await this.pause(550);
    }
    await this.changeTool(call, { status: 'in_progress', rawInput: input });
    const result = await this.session.servers
      .call(server, { name, arguments: input }, this.signal)
      .catch((error: Error) => ({
        isError: true,
        content: [{ type: 'text', text: error.message }],
      }));
    const blocks = result.content as acp.ContentBlock[];
    await this.changeTool(call, {
      status: result.isError ? 'failed' : 'completed',
      content: blocks.map((content) => ({ type: 'content', content })),
      rawOutput: result,
    });
    const text = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
    return { text, failed: Boolean(result.isError) };
  }

  async #stream(
    sessionUpdate: 'agent_message_chunk' | 'agent_thought_chunk',
    whole: string,
  ): Promise<void> {
    for (const text of whole.match(/.{1,16}/gsu) ?? []) {
      await this.update({ sessionUpdate, content: { type: 'text', text } });
      await this.pause(28);
    }
  }
}
