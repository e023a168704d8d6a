import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { isJson } from '../../mcp/protocol.js';
import { failure, SERVER_EXITED } from '../../mcp/upstream/problems.js';
import { ProblemError } from '../../transport/problem.js';
import { readLines } from '../lines.js';
import type { McpServerConfig, RelayOptions } from '../mcp-types.js';
import { spawnGroup, type Exit, type ProcessGroup } from '../process.js';
import { redact } from './redact.js';

type Config = Extract<McpServerConfig, { command: string }>;

/** MCP over the stdio of a process group. It closes with a problem that says how the process ended. */
export class ProcessTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onerror?: (error: Error) => void;
  onclose?: () => void;
  readonly #name: string;
  readonly #config: Config;
  readonly #options: RelayOptions;
  #group: ProcessGroup | undefined;

  constructor(name: string, config: Config, options: RelayOptions) {
    this.#name = name;
    this.#config = config;
    this.#options = options;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd = '' } = this.#config;
    const folder = resolve(this.#options.cwd, cwd);
    // Spawning reports a missing folder as if the command were missing.
    if (!existsSync(folder)) throw this.#notStarted('its `cwd` does not exist');
    try {
      const whole = { ...this.#options.env, ...env };
      this.#group = spawnGroup({ command, args, env: whole, cwd: folder });
    } catch (error) {
      throw this.#notStarted(String((error as NodeJS.ErrnoException).code));
    }
    void this.#read(this.#group);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#group?.stdin.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    await this.#group?.end();
  }

  async #read(group: ProcessGroup): Promise<void> {
    let reason: ProblemError | undefined;
    try {
      const { maxMessageBytes } = this.#options;
      for await (const line of readLines(group.stdout, maxMessageBytes)) this.#receive(line);
    } catch (error) {
      // Anything else is the pipe breaking as the process ends, which its exit explains better.
      if (error instanceof ProblemError) reason = error;
    }
    // A process that has closed its stdout is of no more use, but its own exit code says the most.
    const timer = setTimeout(() => void group.end(), reason ? 0 : 1000);
    const exit = await group.exited;
    clearTimeout(timer);
    this.onerror?.(reason ?? this.#explain(exit, group.stderrTail()));
    this.onclose?.();
  }

  #receive(line: string): void {
    const message = parse(line);
    if (message) this.onmessage?.(message);
    else if (line.trim()) {
      const noise = this.#redact(line).slice(0, 500);
      this.#options.log.warn({ server: this.#name, noise }, 'skipped a line that is not MCP');
    }
  }

  #explain({ code, signal, error }: Exit, stderr: string): ProblemError {
    if (error?.code === 'ENOENT') {
      // A whole command line, pasted as the command, can hold secrets.
      const [program, ...rest] = this.#config.command.split(/\s+/);
      return failure(
        'server-not-found',
        `The command "${program}${rest.length > 0 ? ' …' : ''}" of the MCP server “${this.#name}” was not found.`,
        'Install it, or give its full path as `command` in the gateway’s config, with its arguments in `args`.',
      );
    }
    if (error) return this.#notStarted(String(error.code));
    return failure(
      SERVER_EXITED,
      `The MCP server “${this.#name}” exited ${signal ? `on ${signal}` : `with code ${code}`}.`,
      'It starts again when it is next used. If it exits again, run "acp-elements doctor".',
      this.#redact(stderr),
    );
  }

  #notStarted(why: string): ProblemError {
    return failure(
      'server-not-started',
      `The MCP server “${this.#name}” could not be started (${why}).`,
      'Check its `command` and `cwd` in the gateway’s config.',
    );
  }

  #redact(text: string): string {
    return redact(text, this.#config, this.#options.env);
  }
}

function parse(line: string): JSONRPCMessage | undefined {
  try {
    const message: unknown = JSON.parse(line);
    return isJson(message) && message.jsonrpc === '2.0' ? (message as JSONRPCMessage) : undefined;
  } catch {
    return undefined;
  }
}
