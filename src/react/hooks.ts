import { useCallback, useEffect, useMemo, useSyncExternalStore } from 'react';
import type {
  Client,
  ConversationStore,
  ConversationState,
  PermissionRequest,
  Session,
  SessionState,
  Store,
  ToolCall,
} from '../entries/session.js';

/** A session, or a client for the session that it opened last. Without either, the hooks have nothing to report. */
export type SessionSource = Session | Client | null | undefined;

const NONE: readonly never[] = [];
const nothing = (): undefined => undefined;
const neverChanges = (): (() => void) => nothing;

/** Renders again only when the selected part changes. A server, and so hydration, sees nothing. */
function useSelected<State, Part>(
  store: Store<State> | undefined,
  select: (state: State) => Part,
): Part | undefined {
  const read = (): Part | undefined => store && select(store.getSnapshot());
  return useSyncExternalStore(store?.subscribe ?? neverChanges, read, nothing);
}

function useSource(source: SessionSource): { client?: Client; session?: Session } {
  const given = source && 'client' in source ? source : undefined;
  const client = given?.client ?? (source as Client | null) ?? undefined;
  const latest = useSelected(given ? undefined : client, ({ sessions }) => sessions.at(-1));
  return { client, session: given ?? latest };
}

/**
 * The state of a conversation, or of an `<acp-session>`'s; undefined while there is neither.
 * Streaming text causes no render: pass the state's `session` to {@link useSession} for that.
 */
export function useConversation(
  source: ConversationStore | { readonly conversation: ConversationStore } | null | undefined,
): ConversationState | undefined {
  const store = source && 'conversation' in source ? source.conversation : source;
  return useSelected(store ?? undefined, (state) => state);
}

/** The session's state, which is new after every update; undefined while there is no session. */
export function useSession(source: SessionSource): SessionState | undefined {
  return useSelected(useSource(source).session, (state) => state);
}

/** The session's tool calls, in order of arrival. Streaming text causes no render. */
export function useToolCalls(source: SessionSource): readonly ToolCall[] {
  return useSelected(useSource(source).session, (state) => state.toolCalls) ?? NONE;
}

/**
 * The permission requests that wait for the user. While the component is mounted the client counts
 * as attended, so a request waits for `answer` instead of being refused.
 */
export function usePermissions(source: SessionSource): {
  readonly requests: readonly PermissionRequest[];
  /** Picks one of a request's options. Returns false if it was no longer pending. */
  readonly answer: (requestId: string, optionId: string) => boolean;
} {
  const { client, session } = useSource(source);
  useEffect(() => client?.attend(), [client]);
  const requests = useSelected(session, (state) => state.permissions) ?? NONE;
  const answer = useCallback(
    (requestId: string, optionId: string) => session?.answer(requestId, optionId) ?? false,
    [session],
  );
  return useMemo(() => ({ requests, answer }), [requests, answer]);
}
