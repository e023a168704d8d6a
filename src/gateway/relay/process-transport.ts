import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { failure, SERVER_EXITED } from '../../mcp/upstream/problems.js';
import { errorResponse, type Received } from '../../transport/json-rpc.js';
import { ProblemError } from '../../transport/problem.js';
import type { McpServerConfig, RelayOptions } from '../mcp-types.js';
import type { Exit } from '../process.js';
import { StdioProcess } from '../stdio/stdio-process.js';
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
  #process: StdioProcess | undefined;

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
      this.#process = new StdioProcess(
        { command, args, env: { ...this.#options.env, ...env }, cwd: folder },
        {
          name: `The MCP server “${this.#name}”`,
          maxMessageBytes: this.#options.maxMessageBytes,
          log: this.#options.log.child({ server: this.#name }),
          receive: (received) => this.#receive(received),
          redact: (text) => redact(text, this.#config, this.#options.env),
        },
      );
    } catch (error) {
      throw this.#notStarted(String((error as NodeJS.ErrnoException).code));
    }
    void this.#watch(this.#process);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#process?.send(message);
  }

  async close(): Promise<void> {
    await this.#process?.end();
  }

  async #watch(server: StdioProcess): Promise<void> {
    const end = await server.closed;
    this.onerror?.(end instanceof ProblemError ? end : this.#explain(end, server.stderrTail()));
    this.onclose?.();
  }

  #receive({ message, refusal }: Received): void {
    if (!refusal) return this.onmessage?.(message as JSONRPCMessage);
    if (message.id === undefined) return;
    const response = errorResponse(message.id, refusal);
    if (message.method === undefined) this.onmessage?.(response as JSONRPCMessage);
    else this.#process?.send(response);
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
      stderr,
    );
  }

  #notStarted(why: string): ProblemError {
    return failure(
      'server-not-started',
      `The MCP server “${this.#name}” could not be started (${why}).`,
      'Check its `command` and `cwd` in the gateway’s config.',
    );
  }
}
