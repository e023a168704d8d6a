import { PAGE_SERVER, type HttpServer, type ServerSource } from '../mcp/types.js';
import { ProblemError } from '../transport/problem.js';
import type { Servers } from './types.js';

function refuse(message: string): never {
  throw new ProblemError({
    code: 'bad-servers',
    message,
    remedy:
      'Give servers as { name: { url, headers } }, or { name: anMcpServer } for one in the page.',
  });
}

function toSource(name: unknown, given: unknown): ServerSource {
  if (typeof name !== 'string' || name === '') refuse('An MCP server has no name.');
  if (name === PAGE_SERVER) refuse(`The name “${PAGE_SERVER}” is kept for the page’s tools.`);
  const entry = (typeof given === 'string' ? { url: given } : (given ?? {})) as {
    url?: string;
    type?: string;
    headers?: Record<string, string>;
    oauth?: unknown;
    connect?: unknown;
    server?: unknown;
  };
  if (typeof entry === 'function' || typeof entry.connect === 'function') {
    return entry as ServerSource;
  }
  if (entry.server) return toSource(name, entry.server);
  // A Worker has no page to resolve a relative URL against.
  const base = (globalThis as { location?: Location }).location?.href;
  const url = entry.url && URL.canParse(entry.url, base) ? new URL(entry.url, base).href : '';
  if (!/^https?:/.test(url)) refuse(`The MCP server “${name}” has no http or https URL.`);
  const { oauth } = entry;
  const isText = (value: unknown): boolean => value === undefined || typeof value === 'string';
  if (oauth && (typeof oauth !== 'object' || !Object.values(oauth).every(isText))) {
    refuse(`The oauth of the MCP server “${name}” is neither false nor an object of strings.`);
  }
  const options = oauth as HttpServer['oauth'];
  const callback = options ? options.redirectUri : undefined;
  const redirectUri = callback && URL.canParse(callback, base) && new URL(callback, base).href;
  return {
    url,
    headers: { ...entry.headers },
    ...(oauth != null && { oauth: redirectUri ? { ...options, redirectUri } : options }),
    ...(entry.type === 'sse' && { type: 'sse' }),
  };
}

/** Checks the page's servers, and puts each form that it may use into the sidecar's. */
export function toSources(servers: Servers | undefined): Record<string, ServerSource> {
  if (servers == null) return {};
  if (typeof servers !== 'object') refuse('The MCP servers are neither an object nor a list.');
  const entries = Array.isArray(servers)
    ? servers.map((entry: { name?: string } | undefined) => [entry?.name, entry] as const)
    : Object.entries(servers);
  return Object.fromEntries(entries.map(([name, given]) => [name, toSource(name, given)]));
}
