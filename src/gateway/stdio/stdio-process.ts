import { setImmediate as nextTask } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Received } from '../../transport/json-rpc.js';
import { messageOf, ProblemError } from '../../transport/problem.js';
import { spawnGroup } from '../process.js';
import type { Command, Exit, ProcessGroup } from '../process.js';
import { Quota } from '../quota.js';
import { readMessages } from './read-messages.js';

const MIB = 2 ** 20;
const NOISE_LINES_A_MINUTE = 20_000;
const NOISE_MIB_A_MINUTE = 32;
/** Some programs put escape sequences or blank lines around every message. */
const FREE_NOISE_PER_MESSAGE = 4;
const STDERR_MIB_A_MINUTE = 64;
const WARNINGS_A_MINUTE = 20;
const LOGGED_LENGTH = 200;
/** Redaction looks at more than is logged, so that it sees the whole of a secret at the cut. */
const REDACTED_LENGTH = 16_384;
/** How long a process that has closed its stdout has to exit: its own code says more than a signal. */
const EXIT_MS = 1000;

export interface StdioOptions {
  /** The subject of a problem's sentence, such as `The agent "Claude"`. */
  name: string;
  maxMessageBytes: number;
  /** It gets the CPU after the gateway. */
  lowPriority?: boolean;
  log: Logger;
  receive(received: Received): void;
  /** Holds back the next message until it resolves. */
  congestion?(): Promise<void> | undefined;
  /** Removes secrets from output that is logged or reported. */
  redact?(text: string): string;
}

/** A process that speaks JSON-RPC on its stdio: an agent or an MCP server. */
export class StdioProcess {
  /** How it ended, after its last message, or the limit for which it is being stopped. */
  readonly closed: Promise<Exit | ProblemError>;
  readonly log: Logger;
  readonly #options: StdioOptions;
  readonly #group: ProcessGroup;
  readonly #noiseLines = new Quota(NOISE_LINES_A_MINUTE);
  readonly #noiseLength = new Quota(NOISE_MIB_A_MINUTE * MIB);
  readonly #warnings = new Quota(WARNINGS_A_MINUTE);
  #freeNoise = 0;
  #stop!: (reason: ProblemError) => void;

  constructor(command: Command, options: StdioOptions) {
    const group = (this.#group = spawnGroup(command, options.lowPriority));
    this.#options = options;
    this.log = options.log.child({ pid: group.pid });
    this.closed = new Promise((resolve) => {
      this.#stop = (reason) => {
        resolve(reason);
        group.stdout.destroy();
        group.stderr.destroy();
        void group.end();
      };
      void this.#read().then(resolve);
    });
    const stderrLength = new Quota(STDERR_MIB_A_MINUTE * MIB);
    group.stderr.on('data', (text: string) => {
      if (!stderrLength.take(text.length)) {
        this.#stop(this.#flood(`${STDERR_MIB_A_MINUTE} MiB on stderr`, this.stderrTail()));
      }
      // One chunk for each turn of the event loop.
      group.stderr.pause();
      setImmediate(() => group.stderr.resume());
    });
  }

  send(message: object): void {
    const { stdin } = this.#group;
    const limit = 2 * this.#options.maxMessageBytes;
    if (stdin.writableLength <= limit)
      return void stdin.write(Buffer.from(`${JSON.stringify(message)}\n`));
    this.#stop(
      new ProblemError({
        code: 'input-unread',
        message: `${this.#options.name} was stopped with more than ${limit} bytes of its input unread (twice limits.maxMessageBytes).`,
        remedy: 'Restart it, and send less at once.',
      }),
    );
  }

  stderrTail(): string {
    return this.#redact(this.#group.stderrTail());
  }

  /** Logs something about its output, but only so often. */
  warn(fields: object, message: string): void {
    if (this.#warnings.take()) this.log.warn(fields, message);
    else if (this.#warnings.justExceeded) this.log.warn('further warnings dropped for a minute');
  }

  end(): Promise<void> {
    return this.#group.end();
  }

  async #read(): Promise<Exit> {
    const group = this.#group;
    const { maxMessageBytes, congestion } = this.#options;
    // Backpressure ends when the process exits: at most a pipe's worth is left to read.
    let exited = false;
    let wake: (() => void) | undefined;
    void group.stopped.then(() => ((exited = true), wake?.()));
    const pause = async (isAnswer: boolean): Promise<void> => {
      // Whoever awaits an answer acts on it before the next message is looked at.
      if (isAnswer) await nextTask();
      const congested = exited ? undefined : congestion?.();
      if (congested) await new Promise<void>((go) => void congested.then((wake = go), go));
    };
    try {
      await readMessages(group.stdout, maxMessageBytes, {
        message: (received) => {
          this.#receive(received);
          return pause(received.message.method === undefined);
        },
        noise: (bytes) => this.#noise(bytes),
      });
    } catch (error) {
      // Anything else is the pipe breaking as the process ends, which its exit explains better.
      if (error instanceof ProblemError) this.#stop(error);
    }
    const timer = setTimeout(() => void group.end(), EXIT_MS);
    return group.exited.finally(() => clearTimeout(timer));
  }

  #receive(received: Received): void {
    const { refusal } = received;
    this.#freeNoise = FREE_NOISE_PER_MESSAGE;
    if (refusal) this.warn({ cause: refusal.problem.message }, 'message refused');
    try {
      this.#options.receive(received);
    } catch (error) {
      if (error instanceof ProblemError) throw error;
      this.warn({ cause: messageOf(error) }, 'message skipped');
    }
  }

  #noise(bytes: Buffer): void {
    const text = bytes.toString('utf8', 0, REDACTED_LENGTH);
    const line = (): string => this.#redact(text).slice(0, LOGGED_LENGTH);
    const lines = this.#freeNoise-- > 0 ? 0 : 1;
    if (!this.#noiseLines.take(lines) || !this.#noiseLength.take(bytes.length)) {
      const limit = `${NOISE_LINES_A_MINUTE} lines or ${NOISE_MIB_A_MINUTE} MiB that are not JSON-RPC on stdout`;
      throw this.#flood(limit, line());
    }
    if (!text.trim()) return;
    this.warn(this.#warnings.left > 0 ? { line: line() } : {}, 'noise on stdout skipped');
  }

  #flood(limit: string, detail: string): ProblemError {
    return new ProblemError({
      code: 'output-flood',
      message: `${this.#options.name} was stopped for printing more than ${limit} in a minute.`,
      remedy: 'Check that its command starts it in the right mode, and turn down its logging.',
      detail,
    });
  }

  #redact(text: string): string {
    return this.#options.redact?.(text) ?? text;
  }
}
