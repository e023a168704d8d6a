// How each thing that happens changes a conversation. Pure, so a replay equals the live run.
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { ownMeta, type PromptOrigin } from '../transport/extensions.js';
import { PersistentList } from './persistent-list.js';
import type {
  ContentBlock,
  Conversation,
  Plan,
  Terminal,
  ToolCall,
  TurnEndEntry,
} from './state.js';
import * as rows from './timeline.js';

type Terminals = PersistentList<readonly [id: string, terminal: Terminal]>;
type Growing = 'timeline' | 'toolCalls' | 'terminals';

/** A conversation whose growing parts are lists that can change without being copied. */
export interface Folded extends Omit<Conversation, Growing> {
  readonly timeline: rows.Timeline;
  readonly toolCalls: PersistentList<ToolCall>;
  readonly terminals: Terminals;
}

const terminalRecords = new WeakMap<Terminals, Conversation['terminals']>();

function terminalsOf({ terminals }: Folded): Conversation['terminals'] {
  if (!terminalRecords.has(terminals))
    terminalRecords.set(terminals, Object.fromEntries(terminals.toArray()));
  return terminalRecords.get(terminals)!;
}

/** It holds a function, which a framework's reactive proxy hands on as it is. */
const SOURCE = Symbol();

const lazy = (read: (state: Folded) => unknown): PropertyDescriptor => ({
  enumerable: true,
  configurable: true,
  get(this: { [SOURCE]: () => Folded }) {
    return read(this[SOURCE]());
  },
});

/** All snapshots share these getters. Ones of its own would keep each alive until a full garbage collection. */
const GROWING = {
  timeline: lazy(({ timeline }) => timeline.toArray()),
  toolCalls: lazy(({ toolCalls }) => toolCalls.toArray()),
  terminals: lazy(terminalsOf),
};

/** The public form. Its arrays are built when first read, so a snapshot that nobody reads costs no copy. */
export function toSnapshot<State extends Folded>(
  state: State,
): Omit<State, Growing> & Pick<Conversation, Growing> {
  const snapshot: Record<string, unknown> = Object.defineProperties({}, GROWING);
  Object.defineProperty(snapshot, SOURCE, { value: () => state });
  for (const key in state) if (!(key in GROWING)) snapshot[key] = state[key];
  return snapshot as never;
}

export const findToolCall = ({ toolCalls }: Folded, toolCallId: string): ToolCall | undefined =>
  toolCalls.get(toolCalls.lastIndexOf(toolCallId));

function withCall(toolCalls: Folded['toolCalls'], call: ToolCall): Folded['toolCalls'] {
  const index = toolCalls.lastIndexOf(call.toolCallId, ({ id }) => id === call.id);
  return toolCalls.put(index, call);
}

export const EMPTY: Folded = {
  timeline: rows.EMPTY_TIMELINE,
  toolCalls: new PersistentList(({ toolCallId }) => toolCallId),
  terminals: new PersistentList(([id]) => id),
  plans: [],
  commands: [],
  modes: [],
  configOptions: [],
};

/** The id of the plan that the `plan` update sets, which has none of its own. */
const ONLY_PLAN = 'plan';
const TERMINAL_CHARACTERS = 256 * 1024;

const ROLES = {
  user_message_chunk: 'user',
  agent_message_chunk: 'agent',
  agent_thought_chunk: 'thought',
} as const;

/** `path` leads to the subagent that sent the update. A subagent's settings are not the session's. */
export function foldUpdate(
  state: Folded,
  update: SessionUpdate,
  path: readonly string[] = [],
): Folded {
  const inTimeline = (change: Parameters<typeof rows.within>[2]): Folded => {
    const timeline = rows.within(state.timeline, path, change);
    return timeline === state.timeline ? state : { ...state, timeline };
  };
  switch (update.sessionUpdate) {
    case 'user_message_chunk':
    case 'agent_message_chunk':
    case 'agent_thought_chunk':
      return inTimeline((t, scope) => rows.addChunk(t, scope, ROLES[update.sessionUpdate], update));
    case 'session_message':
    case 'session_message_chunk':
      return inTimeline((t, scope) => rows.putSessionMessage(t, scope, update));
    case 'compaction_update':
    case 'compaction_summary_chunk':
      return inTimeline((t, scope) => rows.putCompaction(t, scope, update));
    case 'subagent_update':
      return inTimeline((t, scope) => rows.putSubagent(t, scope, update));
    case 'notice': {
      const { severity, title, description } = update;
      const notice = { type: 'notice', severity, title, ...rows.given({ description }) } as const;
      return inTimeline((t, scope) => rows.add(t, { ...notice, id: rows.nextId(t, scope) }));
    }
    case 'tool_call':
    case 'tool_call_update':
      return foldToolCall(state, update, path, update.sessionUpdate === 'tool_call');
    default:
      return path.length > 0 ? state : { ...state, ...settings(state, update) };
  }
}

function settings(state: Folded, update: SessionUpdate): Partial<Folded> {
  const withPlan = (plan: Plan): Partial<Folded> => {
    const index = state.plans.findIndex(({ id }) => id === plan.id);
    return { plans: index < 0 ? [...state.plans, plan] : state.plans.with(index, plan) };
  };
  const withoutPlan = (planId: string): Partial<Folded> => ({
    plans: state.plans.filter(({ id }) => id !== planId),
  });
  switch (update.sessionUpdate) {
    case 'plan':
      return update.entries.length > 0
        ? withPlan({ id: ONLY_PLAN, entries: update.entries })
        : withoutPlan(ONLY_PLAN);
    case 'plan_update': {
      const { plan } = update;
      return plan.type === 'items'
        ? withPlan({ id: plan.planId, entries: plan.entries })
        : withPlan({ id: plan.planId, entries: [], markdown: plan.content });
    }
    case 'plan_removed':
      return withoutPlan(update.planId);
    case 'available_commands_update':
      return { commands: update.availableCommands };
    case 'current_mode_update':
      return { modeId: update.currentModeId };
    case 'config_option_update':
      return { configOptions: update.configOptions };
    case 'usage_update': {
      const { used, size, cost = state.usage?.cost } = update;
      return { usage: { used, size, ...rows.given({ cost }) } };
    }
    case 'session_info_update': {
      // Null clears a field; leaving it out keeps it.
      const { title = state.title, updatedAt = state.updatedAt } = update;
      return { title: title ?? undefined, updatedAt: updatedAt ?? undefined };
    }
    default:
      return {};
  }
}

export function foldToolCall(
  state: Folded,
  update: ToolCallUpdate,
  path: readonly string[],
  announced: boolean,
): Folded {
  let { toolCalls } = state;
  const timeline = rows.within(state.timeline, path, (entries, scope) => {
    const { timeline, before, after } = rows.putToolCall(entries, scope, update, announced);
    toolCalls = before ? withCall(toolCalls, after) : toolCalls.put(-1, after);
    return timeline;
  });
  return foldAgentTerminal({ ...state, timeline, toolCalls }, update._meta);
}

/** Claude and Codex run commands themselves, and report the output in a tool call's `_meta`. */
function foldAgentTerminal(state: Folded, meta: unknown): Folded {
  type Report = { terminal_id?: unknown; data?: unknown; exit_code?: number; signal?: string };
  const { terminal_output: output, terminal_exit: exit } = (meta ?? {}) as Record<string, Report>;
  if (typeof output?.terminal_id === 'string' && typeof output.data === 'string') {
    state = foldTerminal(state, output.terminal_id, { output: output.data });
  }
  if (typeof exit?.terminal_id === 'string') {
    const status = rows.given({ code: exit.exit_code, signal: exit.signal });
    state = foldTerminal(state, exit.terminal_id, { exit: status });
  }
  return state;
}

/** `output` is added to what the terminal has, of which the end is kept. */
export function foldTerminal(state: Folded, id: string, changes: Partial<Terminal>): Folded {
  const index = state.terminals.lastIndexOf(id);
  const before = state.terminals.get(index)?.[1];
  const output = ((before?.output ?? '') + (changes.output ?? '')).slice(-TERMINAL_CHARACTERS);
  return {
    ...state,
    terminals: state.terminals.put(index, [id, { ...before, ...changes, output }]),
  };
}

export function foldTurnStart(
  state: Folded,
  prompt: readonly ContentBlock[],
  origin?: PromptOrigin,
): Folded {
  const labelOf = (block: ContentBlock): string | undefined =>
    ownMeta<{ context?: string }>(block)?.context;
  const labels = [...new Set(prompt.flatMap((block) => labelOf(block) ?? []))];
  const timeline = rows.add(state.timeline, {
    type: 'message',
    id: rows.nextId(state.timeline, 'e'),
    role: 'user',
    content: prompt.filter((block) => labelOf(block) === undefined),
    streaming: false,
    ...rows.given({ origin, context: labels.length > 0 ? labels : undefined }),
  });
  return { ...state, timeline, stopReason: undefined };
}

export type TurnOutcome = Pick<TurnEndEntry, 'stopReason' | 'problem'>;

export function foldTurnEnd(state: Folded, { stopReason, problem }: TurnOutcome): Folded {
  const closed: ToolCall[] = [];
  const broken = stopReason === 'cancelled' || problem !== undefined;
  const timeline = rows.add(rows.closeOpen(state.timeline, broken, closed), {
    type: 'turn-end',
    id: rows.nextId(state.timeline, 'e'),
    ...rows.given({ stopReason, problem }),
  });
  return { ...state, timeline, toolCalls: closed.reduce(withCall, state.toolCalls), stopReason };
}
