// Every failure that the gateway reports to a client. docs/protocol.md lists the codes.
import { messageOf, ProblemError } from '../transport/problem.js';
import { presetOf } from './config/presets.js';
import type { Agent } from './config/types.js';
import type { Exit } from './process.js';

const problem = (code: string, message: string, remedy: string, detail?: string): ProblemError =>
  new ProblemError({ code, message, remedy, ...(detail ? { detail } : {}) });

const GO_ON = 'Connect again to go on.';

export const originNotAllowed = (origin: string): ProblemError =>
  problem(
    'origin-not-allowed',
    `The gateway does not allow pages from the origin ${origin}.`,
    origin === 'null'
      ? 'Serve the page over HTTP, and start the gateway with --origin and its address.'
      : `Start it with --origin ${origin}, or add that to "origins" in its config.`,
  );

export const hostNotAllowed = (host: string): ProblemError =>
  problem(
    'host-not-allowed',
    `The gateway does not answer to the host name "${host}".`,
    'Add the name to "hosts" in its config.',
  );

export const badToken = (given: boolean): ProblemError =>
  problem(
    'bad-token',
    given ? 'The gateway refused the token.' : 'The gateway needs a token.',
    'Use the token that the gateway printed when it started, or sign in again.',
  );

export const unknownAgent = (name: string | undefined, agents: readonly Agent[]): ProblemError =>
  problem(
    'unknown-agent',
    name ? `The gateway has no agent called "${name}".` : 'The gateway has no agent.',
    agents.length > 0
      ? `Choose one of: ${agents.map((agent) => agent.name).join(', ')}.`
      : 'Add one to "agents" in its config.',
  );

export function agentEnded(agent: Agent, exit: Exit, stderr: string): ProblemError {
  const { title, command } = agent;
  if (exit.error?.code === 'ENOENT') {
    const preset = presetOf(command);
    return problem(
      'agent-not-found',
      `The agent's command "${command}" was not found.`,
      `Install it${preset?.npm ? ` (npm install -g ${preset.npm})` : ''}, or give the gateway its full path.`,
    );
  }
  if (exit.error) {
    return problem(
      'agent-not-started',
      `The agent's command "${command}" could not be started (${exit.error.code}).`,
      'Check that it is a program that the gateway may run.',
    );
  }
  return problem(
    'agent-exited',
    `The agent "${title}" exited ${exit.signal ? `on ${exit.signal}` : `with code ${exit.code}`}.`,
    'Restart it. If it exits again, "acp-elements doctor" helps to find the cause.',
    stderr,
  );
}

export const agentSilent = (
  agent: Agent,
  method: string,
  ms: number,
  stderr: string,
): ProblemError =>
  problem(
    'agent-timeout',
    `The agent "${agent.title}" did not answer ${method} within ${ms / 1000} s (limits.startMs).`,
    method === 'initialize'
      ? 'Check that its command starts it in ACP mode, or raise the limit.'
      : 'Try again. If it goes on, check the agent’s sign-in and MCP servers, or raise the limit.',
    stderr,
  );

export const agentStopped = (): ProblemError =>
  problem('agent-ended', 'The agent was ended because it did not stop when asked.', GO_ON);

export const agentOverLimit = (agent: Agent, limit: string): ProblemError =>
  problem(
    'output-flood',
    `The agent "${agent.title}" was stopped for sending more than ${limit}.`,
    'Restart it. If it happens again, report it to the agent’s makers.',
  );

export const tooManySessions = (limit: number): ProblemError =>
  problem(
    'too-many-sessions',
    `The agent's process is at its limit of ${limit} sessions.`,
    'Close some, or open another connection.',
  );

export const tooManyPrompts = (limit: number, mebibytes: number): ProblemError =>
  problem(
    'too-many-prompts',
    `The conversation is at its limit of ${limit} waiting prompts, or of ${mebibytes} MiB in them.`,
    'Wait for the running turn, or stop it.',
  );

export const tooLarge = (limit: number): ProblemError =>
  problem(
    'message-too-large',
    `A message is over the limit of ${limit} bytes (limits.maxMessageBytes).`,
    'Send less at once, or raise the limit.',
  );

export const tooLargeToKeep = (mebibytes: number): ProblemError =>
  problem(
    'message-too-large',
    `An agent’s answer, or an update of its options, commands or usage, is over the limit of ${mebibytes} MiB.`,
    'Configure the agent with fewer models, options or commands.',
  );

export const tooManyProcesses = (limit: number): ProblemError =>
  problem(
    'too-many-processes',
    `The gateway is at its limit of ${limit} agent processes (limits.maxProcesses).`,
    'Close another page that uses it, or raise the limit.',
  );

export const takenOver = (): ProblemError =>
  problem(
    'taken-over',
    'This conversation was opened in another tab.',
    'Connect again to go on here.',
  );

export const idle = (): ProblemError =>
  problem('idle', 'The agent was stopped because it was not in use (limits.idleMs).', GO_ON);

export const abandoned = (): ProblemError =>
  problem('abandoned', 'The agent was stopped because its page was away (limits.graceMs).', GO_ON);

export const gatewayStopped = (): ProblemError =>
  problem('gateway-stopped', 'The gateway stopped.', 'Send the prompt again once it is back.');

export const sessionClosed = (): ProblemError =>
  problem('session-closed', 'The conversation was closed.', 'Load it again to go on.');

export const sessionNotOpen = (id: string): ProblemError =>
  problem(
    'session-not-open',
    `The conversation "${id}" is not open on this connection.`,
    'Load it first.',
  );

export const cannotContinue = (agent: Agent, cause?: unknown): ProblemError =>
  problem(
    'cannot-continue',
    `The agent "${agent.title}" has restarted since this conversation, and cannot load it.`,
    'You can still read it. Start a new conversation to go on.',
    cause === undefined ? undefined : messageOf(cause),
  );

export const outsideRoots = (path: string): ProblemError =>
  problem(
    'outside-roots',
    `The path ${path} is outside the folders that the gateway allows.`,
    'Choose one inside them, or add it to "roots" in the config.',
  );

export const noFolder = (path: string): ProblemError =>
  problem('no-folder', `There is no folder ${path}.`, 'Choose a folder that exists.');

export const serverNotAllowed = (name: string, kind: string): ProblemError =>
  problem(
    'server-not-allowed',
    `A client may not add the ${kind} MCP server "${name}".`,
    `Put it in the gateway's "mcpServers", or add "${kind}" to its "allowFromClients".`,
  );

export const methodNotAllowed = (method: string): ProblemError =>
  problem('method-not-allowed', `The gateway does not offer ${method}.`, 'Do without it.');

export const badRequest = (fault: string): ProblemError =>
  problem('bad-request', `The request is not valid: ${fault}.`, 'Correct the client.');

export const outcomeLost = (): ProblemError =>
  problem(
    'outcome-lost',
    'The page went away before it answered, so the outcome was lost: this may or may not have run.',
    'Check its effects before you try it again.',
  );
