import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { fit, matchCalls } from '../../mcp/match.js';
import type { Candidate, McpCall } from '../../mcp/match.js';
import type { SidecarEvent, StoredCall } from '../../mcp/types.js';
import { given } from '../../session/timeline.js';
import { heapSize, Kept } from '../heap.js';
import type { ConversationMemory } from '../request-memory.js';

/** Beyond this many unfinished tool calls or unplaced calls, the oldest is no longer matched. */
const MAX_OPEN = 256;
/** A tool call with a larger input is matched by its name and its order alone. */
const MAX_INPUT_BYTES = 256 * 1024;
/** A longer id, name or title is not kept. Gemini's titles hold the input. */
const MAX_LABEL_BYTES = 64 * 1024;

interface Announced extends Candidate {
  readonly status?: string;
  readonly bytes: number;
}

/** A `tools/call` of the running turn, and the Apps that it has shown. */
interface Tracked extends McpCall {
  readonly apps: Map<string, Kept<StoredCall>>;
  readonly bytes: number;
  matched?: string;
}

const isFinished = (status: unknown): boolean => status === 'completed' || status === 'failed';

const text = (value: unknown): string | undefined =>
  typeof value === 'string' ? value : undefined;
const label = (value: unknown): string | undefined =>
  heapSize(value) > MAX_LABEL_BYTES ? undefined : text(value);

/** Stores the Apps of one conversation's calls to the gateway's servers, each at its tool call. */
export class AppRecorder {
  readonly #memory: ConversationMemory;
  readonly #turn: () => number;
  readonly #save: (id: string, call: StoredCall) => void;
  readonly #announced = new Map<string, Announced>();
  #tracked: Tracked[] = [];

  /** `turn` gives the number of turns that have ended. */
  constructor(
    memory: ConversationMemory,
    turn: () => number,
    save: (id: string, call: StoredCall) => void,
  ) {
    this.#memory = memory;
    this.#turn = turn;
    this.#save = save;
  }

  /** Takes what an update or a permission request says of a tool call. */
  announce({ toolCallId, title, name, status, rawInput: input }: ToolCallUpdate): void {
    if (label(toolCallId) === undefined) return;
    const changes = given({ title: label(title), name: label(name), status: label(status), input });
    if (heapSize(input) > MAX_INPUT_BYTES) changes.input = undefined;
    const before = this.#announced.get(toolCallId);
    const call = { ...before, ...changes, toolCallId };
    const bytes = heapSize(call);
    if (this.#claim(bytes - (before?.bytes ?? 0)))
      this.#announced.set(toolCallId, { ...call, bytes });
    const [oldest] = this.#announced.size > MAX_OPEN ? this.#announced.keys() : [];
    if (oldest !== undefined) this.#announced.delete(oldest);
    this.#place();
    if (isFinished(status)) this.#forgetSettled(toolCallId);
  }

  turnEnded(): void {
    this.#announced.clear();
    this.#tracked = [];
    this.#claim(0);
  }

  /** How well the best of its free tool calls fits a call that names no session. 0 is not at all. */
  expects(call: McpCall): number {
    if (call.toolCallId !== undefined) return this.#announced.has(call.toolCallId) ? Infinity : 0;
    const taken = new Set(this.#tracked.map(({ matched }) => matched));
    const words = Object.values(call.arguments).flatMap((value) => text(value) ?? []);
    const scores = [...this.#announced.values()].map((one) => {
      const score = taken.has(one.toolCallId) ? 0 : fit(call, one);
      // Gemini gives the arguments only in the title, and one that awaits permission has not begun.
      const hints = [words.every((word) => one.title?.includes(word)), one.status !== 'pending'];
      return score && score + hints.filter(Boolean).length / 4;
    });
    return Math.max(0, ...scores);
  }

  /** Gives the call its tool call. Returns the listener for its sidecar's events. */
  track(call: McpCall): (event: SidecarEvent) => void {
    const bytes = heapSize(call);
    const kept =
      bytes <= MAX_INPUT_BYTES && this.#claim(bytes) ? { bytes } : { bytes: 0, arguments: {} };
    const tracked: Tracked = { ...call, ...kept, apps: new Map() };
    const turn = this.#turn();
    this.#tracked = [...this.#tracked.slice(1 - MAX_OPEN), tracked];
    this.#place();
    return (event) => {
      if (event.type === 'app-call') {
        const { id, server, tool, resourceUri, arguments: input } = event.call;
        const start = { server, tool, resourceUri, arguments: input, startedAt: Date.now(), turn };
        this.#change(tracked, id, { ...start, status: 'running', toolCallId: tracked.matched });
      } else if (event.type === 'app-end') {
        const end =
          'result' in event
            ? ({ status: 'done', result: event.result } as const)
            : ({ status: 'cancelled', reason: event.cancelled } as const);
        this.#change(tracked, event.id, end);
      }
    };
  }

  #change({ apps }: Tracked, id: string, changes: Partial<StoredCall>): void {
    const call = { ...apps.get(id)?.value, ...changes } as StoredCall;
    apps.set(id, new Kept(call));
    this.#save(id, call);
  }

  #place(): void {
    if (this.#tracked.length === 0) return;
    const all = [...this.#announced.values()];
    const matches = matchCalls(this.#tracked, () => all);
    for (const tracked of this.#tracked) {
      const toolCallId = matches.get(tracked)?.toolCallId;
      if (toolCallId === tracked.matched) continue;
      tracked.matched = toolCallId;
      for (const id of tracked.apps.keys()) this.#change(tracked, id, { toolCallId });
    }
  }

  /** The match of a finished tool call is final. Dropping it keeps matching cheap in a long turn. */
  #forgetSettled(toolCallId: string): void {
    this.#announced.delete(toolCallId);
    this.#tracked = this.#tracked.filter(({ matched }) => matched !== toolCallId);
    this.#claim(0);
  }

  /** Counts what it keeps, and `more`. False if its user has no room, so that matching does without. */
  #claim(more: number): boolean {
    let bytes = more;
    for (const call of [...this.#announced.values(), ...this.#tracked]) bytes += call.bytes;
    try {
      this.#memory.claim('calls', bytes);
      return true;
    } catch {
      return false;
    }
  }
}
