// What a sign-in method needs from the user. Agents say it in `_meta` as often as in ACP's fields.
import type { AuthMethod } from '@agentclientprotocol/sdk';

interface TerminalCommand {
  command?: string;
  args?: unknown[];
  env?: Record<string, unknown>;
}

const quoted = (word: unknown): string =>
  /^[\w@%+=:,./-]+$/.test(String(word))
    ? String(word)
    : `'${String(word).replaceAll("'", "'\\''")}'`;

export const takesKey = (method: AuthMethod): boolean => Boolean(method._meta?.['api-key']);

/** The shell command of a terminal method. `agent` is the placeholder for a method that names no program. */
export function commandOf(method: AuthMethod, agent: string): string | undefined {
  const full = method._meta?.['terminal-auth'] as TerminalCommand | undefined;
  if (!full && !('type' in method && method.type === 'terminal')) return undefined;
  const { command, args, env } = { ...(method as TerminalCommand), ...full };
  const variables = Object.entries(env ?? {}).filter(([name]) => /^\w+$/.test(name));
  return [
    ...variables.map(([name, value]) => `${name}=${quoted(value)}`),
    command ? quoted(command) : agent,
    ...[args ?? []].flat().map(quoted),
  ].join(' ');
}
