// The part of a session that AG-UI keeps as shared state.
import { isDeepStrictEqual } from 'node:util';
import { EventType, type Event } from '@ag-ui/core';
import type { Conversation, PermissionRequest } from '../../session/state.js';
import { given } from '../../session/timeline.js';
import type { ServerState } from '../../mcp/types.js';
import { CallIndex } from './calls.js';

export type SharedState = Readonly<Record<string, unknown>>;
type Source = Conversation & { readonly permissions: readonly PermissionRequest[] };

/** The id under which the client knows the call that a request is about. */
export function askedCallId(request: PermissionRequest, source: Source): string {
  const call = source.toolCalls.findLast(({ toolCallId }) => toolCallId === request.toolCallId);
  return call ? new CallIndex().idOf(call, source) : request.id;
}

function approvalOf(source: Source): object {
  const [request] = source.permissions;
  if (!request) return { pending: false };
  const { name: toolName, title: summary, options, kind: category, input, content } = request;
  const callId = askedCallId(request, source);
  return {
    pending: true,
    callId,
    toolName,
    summary,
    options,
    category,
    content,
    ...given({ input }),
  };
}

/** Every key is always there, so that a change is always a replacement. */
export function stateOf(
  source: Source,
  servers: readonly ServerState[],
  callIndex = new CallIndex(),
): SharedState {
  return {
    title: source.title ?? null,
    plan: source.plans.flatMap(({ entries }) => entries),
    planDocuments: source.plans.flatMap(({ markdown }) => markdown ?? []),
    mode: source.modeId ?? null,
    modes: source.modes,
    configOptions: source.configOptions,
    commands: source.commands,
    usage: source.usage ?? null,
    runningTools: callIndex.running(source).map((call) => ({
      toolCallId: callIndex.idOf(call, source),
      ...given({ title: call.title, kind: call.kind, input: call.input }),
    })),
    servers: servers.map(({ name, status, problem }) => given({ name, status, problem })),
    approval: approvalOf(source),
  };
}

/** A snapshot, which keeps the frontend's `own` keys, first and for each approval; else a delta. */
export function stateEvents(
  before: SharedState | undefined,
  now: SharedState,
  own: object,
): Event[] {
  const changed = Object.keys(now).filter((key) => !isDeepStrictEqual(before?.[key], now[key]));
  if (changed.length === 0) return [];
  if (changed.includes('approval')) {
    return [{ type: EventType.STATE_SNAPSHOT, snapshot: { ...own, ...now } }];
  }
  const delta = changed.map((key) => ({ op: 'add', path: `/${key}`, value: now[key] }) as const);
  return [{ type: EventType.STATE_DELTA, delta }];
}
