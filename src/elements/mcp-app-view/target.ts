import type { HttpServer } from '../../mcp/types.js';
import { isRecord, sameJson } from '../../transport/checks.js';
import { messageOf, type Problem } from '../../transport/problem.js';
import type { ConversationContext } from '../shared/conversation.js';
import type { ConversationFinder } from '../shared/conversation-finder.js';
import { badArguments, missing, noConversation } from './problems.js';
import type { AppServer } from './types.js';

/** The properties of a view that decide which call it shows. */
export interface TargetProperties {
  readonly server: AppServer | undefined;
  readonly tool: string | undefined;
  readonly arguments: Record<string, unknown> | string | undefined;
  readonly for: string | undefined;
  readonly embedded: { context: ConversationContext; callId: string } | undefined;
}

export interface Launch {
  readonly server: AppServer;
  readonly tool: string;
  readonly input: Record<string, unknown>;
}

/** What a view's properties ask for: a call in a transcript, a call of its own, or neither yet. */
export interface Target {
  readonly context?: ConversationContext;
  readonly callId?: string;
  readonly launch?: Launch;
  readonly problem?: Problem;
}

export function findTarget(view: TargetProperties, finder: ConversationFinder): Target {
  finder.stop();
  if (view.embedded) return view.embedded;
  if (!view.for) return launchTarget(view);
  const context = finder.find(view.for);
  if (context === 'missing') return { problem: noConversation(view.for) };
  return context === 'pending' ? {} : launchTarget(view, context);
}

/** The target of a view outside a transcript. */
export function launchTarget(
  { server, tool, arguments: given }: Pick<TargetProperties, 'server' | 'tool' | 'arguments'>,
  context?: ConversationContext,
): Target {
  // A framework may set the properties after it has inserted the element.
  if (!server && !tool) return {};
  if (!server || !tool) return { problem: missing(server ? 'tool' : 'server') };
  try {
    // Going through JSON also unwraps a framework's reactive proxies.
    const text = typeof given === 'string' ? given.trim() || '{}' : JSON.stringify(given ?? {});
    const input: unknown = JSON.parse(text);
    if (!isRecord(input)) throw new Error(`got ${text}.`);
    return { context, launch: { server, tool, input } };
  } catch (error) {
    return { problem: badArguments(messageOf(error)) };
  }
}

export function sameServer(a: AppServer | undefined, b: AppServer | undefined): boolean {
  const isHttp = (server: unknown): boolean => isRecord(server) && !('connect' in server);
  return a === b || (isHttp(a) && isHttp(b) && sameJson(a, b));
}

export function sameTarget(a: Target, b: Target): boolean {
  const values = ({ callId, launch, problem }: Target): unknown[] => [
    callId,
    launch?.tool,
    launch?.input,
    problem,
  ];
  return (
    a.context === b.context &&
    sameServer(a.launch?.server, b.launch?.server) &&
    sameJson(values(a), values(b))
  );
}

/** What a view calls a server of its own, in errors, events and policies: its URL, less any secrets. */
export function ownName(server: AppServer): string {
  const url = typeof server === 'string' ? server : (server as Partial<HttpServer>).url;
  return typeof url === 'string' ? url.replace(/[?#].*|(?<=\/\/)[^/]*@/g, '') : 'in-page';
}

/** Beside a conversation, a server that is not written like a URL is one of the conversation's. */
export function sharedServer({ context, launch }: Target): string | undefined {
  const server = launch?.server;
  return context && typeof server === 'string' && !/^(https?:|\.{0,2})\//.test(server)
    ? server
    : undefined;
}
