import type { SilentCall } from '../mcp/types.js';

/** How long a tool call may go with neither progress nor a result before the user is told. */
export const SILENCE_MS = 30_000;

type Call = Omit<SilentCall, 'problem'>;

interface Watched {
  readonly call: Call;
  readonly controller: AbortController;
  timer?: ReturnType<typeof setTimeout>;
  silent?: SilentCall;
}

/**
 * Reports the tool calls whose server has gone quiet. The proxy sends the agent progress of its own,
 * so the agent's timeout never fires, and only the user can give up on such a call.
 */
export class CallWatch {
  readonly #report: (calls: SilentCall[]) => void;
  readonly #running = new Map<string, Watched>();
  /** One entry for each question of a server that the user has yet to answer. */
  readonly #asking: string[] = [];
  readonly #signingIn = new Map<string, () => void>();
  #limitMs = SILENCE_MS;

  constructor(report: (calls: SilentCall[]) => void) {
    this.#report = report;
  }

  setLimit(ms = SILENCE_MS): void {
    if (ms === this.#limitMs) return;
    this.#limitMs = ms;
    for (const id of this.#running.keys()) this.heard(id);
  }

  /** Runs the call with a signal that follows `signal` and {@link cancel}. */
  async run<Result>(
    call: Call,
    signal: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const controller = new AbortController();
    const watched: Watched = { call, controller };
    this.#running.set(call.id, watched);
    this.heard(call.id);
    try {
      return await work(signal ? AbortSignal.any([signal, controller.signal]) : controller.signal);
    } finally {
      this.#running.delete(call.id);
      this.#clear(watched);
    }
  }

  /** Starts the call's time afresh. */
  heard(id: string): void {
    const watched = this.#running.get(id);
    if (!watched) return;
    this.#clear(watched);
    // A longer delay overflows the timer, which then fires at once.
    if (this.#asking.includes(watched.call.server) || this.#limitMs >= 2 ** 31) return;
    watched.timer = setTimeout(() => this.#fellSilent(watched), this.#limitMs);
  }

  /** A server that waits for the user's answer is not silent. */
  async whileAsking<Answer>(server: string, answer: Promise<Answer>): Promise<Answer> {
    const restart = (): void => {
      for (const [id, { call }] of this.#running) if (call.server === server) this.heard(id);
    };
    this.#asking.push(server);
    restart();
    try {
      return await answer;
    } finally {
      this.#asking.splice(this.#asking.indexOf(server), 1);
      restart();
    }
  }

  /** Nor is one whose calls wait for the user to sign in. */
  setSigningIn(server: string, waits: boolean): void {
    if (waits === this.#signingIn.has(server)) return;
    this.#signingIn.get(server)?.();
    this.#signingIn.delete(server);
    if (!waits) return;
    void this.whileAsking(server, new Promise<void>((end) => this.#signingIn.set(server, end)));
  }

  cancel(id: string): void {
    this.#running.get(id)?.controller.abort();
  }

  close(): void {
    for (const { timer } of this.#running.values()) clearTimeout(timer);
    this.#running.clear();
  }

  #fellSilent(watched: Watched): void {
    const { server, tool } = watched.call;
    const problem = {
      code: 'tool-silent',
      message: `The MCP server “${server}” has sent no answer or progress for “${tool}” in ${this.#limitMs / 1000} seconds.`,
      remedy: 'It may be slow or stuck. Keep waiting, or give up on this call.',
    };
    watched.silent = { ...watched.call, problem };
    this.#changed();
  }

  #clear(watched: Watched): void {
    clearTimeout(watched.timer);
    if (!watched.silent) return;
    watched.silent = undefined;
    this.#changed();
  }

  #changed(): void {
    this.#report([...this.#running.values()].flatMap(({ silent }) => silent ?? []));
  }
}
