import { ProblemError } from '../../transport/problem.js';
import { Listeners } from '../../transport/store.js';
import { SIGN_IN_DENIED } from './problems.js';
import { SIGN_IN_MS, SIGN_IN_REQUIRED } from './types.js';
import type { SignInAnswer, SignInCommand, SignInControl } from './types.js';
import type { SignInState, SignInStatus } from './types.js';

/** A popup may return to any gateway, so the outcome is polled for. */
const POLL_MS = 500;
/** For one call, in case a server refuses every token. */
const MAX_SIGN_INS = 3;

export const needsSignIn = (error: unknown): error is ProblemError =>
  error instanceof ProblemError && error.problem.code === SIGN_IN_REQUIRED;

interface TrackerHooks {
  /** The state may have changed. */
  changed(): void;
  /** The user has signed in, or allowed more. */
  granted(): void;
}

/** Follows the user's sign-in to one server, and holds the calls that wait for it. */
export class SignInTracker {
  readonly #control: SignInControl;
  readonly #hooks: TrackerHooks;
  /** Tells the calls that wait whether to go on. */
  readonly #waiting = new Listeners<boolean>();
  #status: SignInStatus | undefined;
  /** The user is not asked again until a call needs the server. */
  #dismissed = false;
  #commands: Promise<unknown> = Promise.resolve();
  #poll: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(control: SignInControl, hooks: TrackerHooks) {
    this.#control = control;
    this.#hooks = hooks;
  }

  /** Undefined for a server that has never asked for a sign-in. */
  get state(): SignInState | undefined {
    if (!this.#status) return undefined;
    const { grantId, pending, problem } = this.#status;
    const waiting = this.#waiting.size > 0;
    const asked = this.#status.required || pending || problem !== undefined;
    const required = waiting || (asked && !this.#dismissed);
    return { signedIn: grantId !== undefined, required, waiting, pending, problem };
  }

  /** Commands run one at a time, so that no answer overtakes a later one. */
  run(command: SignInCommand): Promise<SignInAnswer> {
    const running = this.#commands.then(async () => {
      if (this.#closed) return {};
      if (command.action === 'begin') this.#dismissed = false;
      if (command.action === 'dismiss' || command.action === 'sign-out') {
        this.#dismissed = true;
        this.#waiting.emit(false);
        this.#hooks.changed();
      }
      const answer = await this.#control(command);
      this.#update(answer.status);
      return answer;
    });
    this.#commands = running.catch(() => undefined).then(() => this.#schedule());
    return running;
  }

  async refresh(): Promise<void> {
    await this.run({ action: 'status' }).catch(() => undefined);
  }

  /** Runs `work`, and again each time that it was refused and the user has then signed in. */
  async whenSignedIn<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    for (let signIns = 0; ; signIns++) {
      try {
        return await work();
      } catch (error) {
        if (!needsSignIn(error) || signIns === MAX_SIGN_INS) throw error;
        await this.refresh();
        const status = this.#status;
        const done = status?.grantId !== undefined && !status.required;
        if (!status || !(done || (await this.#wait(signal)))) throw error;
      }
    }
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#poll);
    this.#waiting.emit(false);
  }

  #wait(signal: AbortSignal | undefined): Promise<boolean> {
    return new Promise<boolean>((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.#closed) return resolve(false);
      const end = (goOn: boolean): void => {
        stop();
        clearTimeout(timer);
        signal?.removeEventListener('abort', giveUp);
        if (signal?.aborted) reject(signal.reason);
        else resolve(goOn);
        this.#hooks.changed();
      };
      const giveUp = (): void => end(false);
      const stop = this.#waiting.add(end);
      const timer = setTimeout(giveUp, SIGN_IN_MS);
      signal?.addEventListener('abort', giveUp);
      this.#dismissed = false;
      this.#schedule();
      this.#hooks.changed();
    });
  }

  #update(status: SignInStatus | undefined): void {
    const before = this.#status;
    this.#status = status;
    if (before && status?.grantId !== undefined && status.grantId !== before.grantId) {
      this.#hooks.granted();
      this.#waiting.emit(true);
    } else if (before?.pending && status?.problem?.code === SIGN_IN_DENIED) {
      this.#waiting.emit(false);
    }
    this.#hooks.changed();
  }

  #schedule(): void {
    clearTimeout(this.#poll);
    if (this.#closed || !(this.#status?.pending || this.#waiting.size > 0)) return;
    this.#poll = setTimeout(() => void this.refresh(), POLL_MS);
  }
}
