import type { ToolCall } from '../session/state.js';
import { isFinished } from '../session/timeline.js';
import type { Client, Session } from '../session/types.js';
import type { AppCallStart, ServerState } from '../mcp/types.js';
import { randomId } from '../transport/id.js';
import { isOnlyAnnounced } from './announced.js';
import type { AppCallList } from './calls.js';
import type { AppCall } from './types.js';
import { appOf, argumentsOf, matchCalls, type McpCall } from '../mcp/match.js';

/** An agent's call whose turn is still running, so that its place can still change. */
interface LiveCall extends McpCall {
  id: string;
  /** For each session that it may belong to, which tool calls had not finished when it came. */
  readonly windows: Map<Session, { open: number[]; from: number }>;
}

interface Place {
  readonly session: Session;
  readonly toolCallId: string;
  readonly isFinished: boolean;
}

/** The sessions that a request may come from, the likeliest last. */
export function sessionsFor(client: Client, sessionId?: string | null): readonly Session[] {
  const { sessions } = client.getSnapshot();
  const named = sessions.filter(({ id }) => id === sessionId);
  const running = sessions.filter((session) => session.getSnapshot().status === 'running');
  return [named, running].find((found) => found.length > 0) ?? sessions;
}

/** Puts each App call of the agent at its tool call, from its announcement on. */
export class Placement {
  readonly #calls: AppCallList;
  #live: LiveCall[] = [];

  constructor(calls: AppCallList) {
    this.#calls = calls;
  }

  /** Returns the id under which the call is shown: that of its preview, if it had one. */
  start(start: AppCallStart, sessions: readonly Session[]): string {
    const windows: LiveCall['windows'] = new Map();
    for (const session of sessions) {
      const { toolCalls } = session.getSnapshot();
      const open = toolCalls.flatMap((call, index) => (isFinished(call) ? [] : index));
      windows.set(session, { open, from: toolCalls.length });
    }
    const live: LiveCall = { ...start, tool: start.tool.name, windows };
    this.#live.push(live);

    const places = this.#match();
    const place = places.get(live);
    const session = place?.session ?? sessions.at(-1);
    live.id = (place && this.#previewAt(place.session, place.toolCallId)) ?? start.id;
    const preview = this.#calls.get(live.id);
    this.#calls.put({
      ...preview,
      ...(preview && { isPreview: false }),
      ...(start.byGateway && { byGateway: true, recordId: start.id }),
      id: live.id,
      server: start.server,
      tool: start.tool,
      resourceUri: start.resourceUri,
      arguments: start.arguments,
      status: 'running',
      sessionId: session?.id,
      toolCallId: place?.toolCallId,
      position: session?.getSnapshot().timeline.length ?? 0,
    });
    this.#apply(places);
    return live.id;
  }

  /** A tool call was announced or has changed. `streamed` is a change that brought arguments. */
  changed(
    session: Session,
    toolCallId: string,
    news: 'announced' | 'streamed' | 'other',
    servers: readonly ServerState[],
  ): void {
    const places = this.#match();
    this.#apply(places);
    // With every call at a finished tool call, no later news can move one, so a long turn stays cheap.
    const isSettled = (live: LiveCall): boolean => places.get(live)?.isFinished === true;
    if (this.#live.every(isSettled)) this.#live = [];
    const toolCall = session.findToolCall(toolCallId);
    if (!toolCall) return;
    const preview = this.#previewAt(session, toolCallId);
    // Until the agent streams them, the App gets no arguments: the user may still refuse the call.
    const isUnseen = !preview || isOnlyAnnounced(this.#calls.get(preview)!);
    const input = news === 'streamed' || !isUnseen ? argumentsOf(toolCall) : undefined;
    if (preview && toolCall.status === 'completed') this.#calls.remove(({ id }) => id === preview);
    else if (preview && isFinished(toolCall)) this.#abandon(preview);
    else if (preview && input) this.#calls.change(preview, { arguments: input });
    else if (!preview && (input || news === 'announced') && toolCall.status === 'pending') {
      this.#preview(session, toolCall, input ?? {}, servers);
    }
  }

  /** An App that nobody can see must not run while the user thinks about its call. */
  permissionAsked(session: Session, toolCallId = ''): void {
    const preview = this.#previewAt(session, toolCallId);
    if (preview && isOnlyAnnounced(this.#calls.get(preview)!)) this.#abandon(preview);
  }

  /** What is not placed when its turn ends keeps its own row. */
  turnEnded(session: Session): void {
    this.#live = this.#live.filter(({ id }) => this.#calls.get(id)?.sessionId !== session.id);
    for (const { id, sessionId, status } of this.#calls.all) {
      if (sessionId === session.id && status === 'streaming') this.#abandon(id);
    }
  }

  #abandon(id: string): void {
    if (isOnlyAnnounced(this.#calls.get(id)!)) this.#calls.remove((call) => call.id === id);
    else this.#calls.change(id, { status: 'cancelled', reason: 'The tool was not run.' });
  }

  #previewAt(session: Session, toolCallId: string): string | undefined {
    return this.#calls.all.find(
      (call) =>
        call.status === 'streaming' &&
        call.sessionId === session.id &&
        call.toolCallId === toolCallId,
    )?.id;
  }

  #preview(
    session: Session,
    toolCall: ToolCall,
    input: Record<string, unknown>,
    servers: readonly ServerState[],
  ): void {
    const { toolCallId } = toolCall;
    if (this.#live.some(({ id }) => this.#calls.get(id)?.toolCallId === toolCallId)) return;
    const isRecorded = (call: AppCall): boolean =>
      call.status === 'running' && call.sessionId === session.id && call.toolCallId === toolCallId;
    if (this.#calls.all.some(isRecorded)) return;
    // Arguments go to an App only if they are surely meant for its tool.
    const found = appOf(toolCall, servers);
    if (!found) return;
    this.#calls.put({
      ...found,
      id: randomId(),
      arguments: input,
      status: 'streaming',
      isPreview: true,
      sessionId: session.id,
      toolCallId,
      position: session.getSnapshot().timeline.length,
    });
  }

  #match(): Map<LiveCall, Place> {
    const owners = new Map<ToolCall, Session>();
    const matches = matchCalls(this.#live, ({ windows }) =>
      [...windows].flatMap(([session, { open, from }]) => {
        const { toolCalls } = session.getSnapshot();
        const found = [
          ...open.flatMap((index) => toolCalls[index] ?? []),
          ...toolCalls.slice(from),
        ];
        for (const toolCall of found) owners.set(toolCall, session);
        return found;
      }),
    );
    return new Map(
      [...matches].map(([call, toolCall]) => [
        call,
        {
          session: owners.get(toolCall) as Session,
          toolCallId: toolCall.toolCallId,
          isFinished: isFinished(toolCall),
        },
      ]),
    );
  }

  #apply(places: Map<LiveCall, Place>): void {
    for (const live of this.#live) {
      const place = places.get(live);
      const shown = this.#calls.get(live.id);
      if (shown?.toolCallId === place?.toolCallId) continue;
      const preview = place && this.#previewAt(place.session, place.toolCallId);
      if (preview) this.#calls.remove(({ id }) => id === preview);
      const sessionId = place?.session.id ?? shown?.sessionId;
      this.#calls.change(live.id, { sessionId, toolCallId: place?.toolCallId });
    }
  }
}
