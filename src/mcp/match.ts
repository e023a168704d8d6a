// Which ACP tool call an MCP call belongs to. Few agents say, and each names and orders calls its own way.
import type { Tool } from '@modelcontextprotocol/client';
import { isRecord, sameJson } from '../transport/checks.js';
import { resourceUriOf } from './app-metadata.js';
import type { ServerState } from './types.js';

export interface McpCall {
  readonly server: string;
  readonly tool: string;
  readonly arguments: Record<string, unknown>;
  readonly requestId?: string;
  /** Set if the agent names the tool call in its MCP request. */
  readonly toolCallId?: string;
}

/** What is known of an ACP tool call. */
export interface Candidate {
  readonly toolCallId: string;
  readonly name?: string;
  readonly title?: string;
  readonly input?: unknown;
}

type Named = Pick<Candidate, 'name' | 'title'>;

/** Agents replace punctuation in names, so any of it stands for any other. */
function holds({ name, title }: Named, word: string, after: string): boolean {
  const pattern = new RegExp(
    `(?<![a-z0-9])${word.replace(/[^a-z0-9]/gi, '[^a-z0-9]')}${after}`,
    'i',
  );
  return pattern.test(name ?? '') || pattern.test(title ?? '');
}

export const namesTool = (call: Named, tool: string): boolean => holds(call, tool, '(?![\\w-])');
export const namesServer = (call: Named, server: string): boolean =>
  holds(call, server, '(?![a-z0-9])');

/** The tool's arguments as far as the agent has reported any. Codex wraps them. */
export function argumentsOf({
  input,
}: Pick<Candidate, 'input'>): Record<string, unknown> | undefined {
  const wrapped = isRecord(input) && 'server' in input && 'tool' in input && 'arguments' in input;
  const found = wrapped ? input.arguments : input;
  return isRecord(found) && Object.keys(found).length > 0 ? found : undefined;
}

/** The App of the one tool that a tool call surely names, if that has one. */
export function appOf(
  toolCall: Named,
  servers: readonly ServerState[],
): { server: string; tool: Tool; resourceUri: string } | undefined {
  const named = servers.flatMap(({ name: server, tools }) =>
    tools.filter((tool) => namesTool(toolCall, tool.name)).map((tool) => ({ server, tool })),
  );
  const sure = named.filter(({ server }) => namesServer(toolCall, server));
  const exact = named.filter(({ tool }) => [toolCall.name, toolCall.title].includes(tool.name));
  const [found, rival] = sure.length > 0 ? sure : exact;
  const resourceUri = found && !rival ? resourceUriOf(found.tool) : undefined;
  return found && resourceUri ? { ...found, resourceUri } : undefined;
}

/** How well a tool call fits: 0 is not at all. */
export function fit(call: McpCall, toolCall: Candidate): number {
  const reported = argumentsOf(toolCall);
  if (!namesTool(toolCall, call.tool) || (reported && !sameJson(reported, call.arguments)))
    return 0;
  return 1 + (reported ? 1 : 0) + (namesServer(toolCall, call.server) ? 2 : 0);
}

/** An agent numbers its MCP requests in the order of its tool calls, though they can arrive in any. */
const orderOf = ({ requestId }: McpCall): number => Number(requestId?.split(':').at(-1));

/**
 * Gives each call at most one of its candidates, and each tool call to at most one call.
 * `calls` are in order of arrival and candidates in the agent's order.
 */
export function matchCalls<Call extends McpCall, Match extends Candidate>(
  calls: readonly Call[],
  candidatesOf: (call: Call) => readonly Match[],
): Map<Call, Match> {
  const matches = new Map<Call, Match>();
  const taken = new Set<Match>();
  const take = (call: Call, score: (toolCall: Match) => number): void => {
    let best: Match | undefined;
    for (const candidate of candidatesOf(call)) {
      if (!taken.has(candidate) && score(candidate) > (best ? score(best) : 0)) best = candidate;
    }
    if (!best) return;
    matches.set(call, best);
    taken.add(best);
  };
  for (const call of calls) take(call, ({ toolCallId }) => Number(toolCallId === call.toolCallId));
  const ordered = calls.toSorted((a, b) => orderOf(a) - orderOf(b) || 0);
  for (const call of ordered) {
    if (call.toolCallId === undefined) take(call, (toolCall) => fit(call, toolCall));
  }
  return matches;
}
