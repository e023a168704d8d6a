import type { Broker } from './broker.js';
import { RememberedAnswers } from './remembered.js';
import type { PermissionOption, PermissionRequest } from './state.js';
import type { AuditRecord } from './types.js';

interface PendingRequest {
  readonly request: PermissionRequest;
  readonly controller: AbortController;
  /** Set while the request waits for the user. */
  answer?: (option: PermissionOption) => void;
}

/** One session's requests that are before the broker. */
export class PendingRequests {
  /** Those that wait for the user, oldest first. */
  shown: readonly PermissionRequest[] = [];
  readonly answers = new RememberedAnswers();
  readonly #open = new Map<string, PendingRequest>();
  readonly #broker: Broker;
  readonly #changed: (added?: PermissionRequest) => void;

  constructor(broker: Broker, changed: (added?: PermissionRequest) => void) {
    this.#broker = broker;
    this.#changed = changed;
    this.answers.onChange(() => changed());
  }

  async judge(request: PermissionRequest, cwd: string, signal?: AbortSignal): Promise<AuditRecord> {
    const pending: PendingRequest = { request, controller: new AbortController() };
    const abort = (): void => pending.controller.abort();
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    this.#open.set(request.id, pending);
    const record = await this.#broker.judge({
      request,
      cwd,
      answers: this.answers,
      signal: pending.controller.signal,
      show: (answer) => {
        pending.answer = answer;
        this.shown = [...this.shown, request];
        this.#changed(request);
        return () => {
          pending.answer = undefined;
          this.shown = this.shown.filter((shown) => shown !== request);
          this.#changed();
        };
      },
    });
    this.#open.delete(request.id);
    signal?.removeEventListener('abort', abort);
    return record;
  }

  answer(requestId: string, optionId: string): boolean {
    const pending = this.#open.get(requestId);
    if (!pending?.answer) return false;
    const { answer, request } = pending;
    const option = request.options.find((candidate) => candidate.optionId === optionId);
    if (!option) {
      const ids = request.options.map((candidate) => candidate.optionId).join(', ');
      throw new RangeError(`The request has no option “${optionId}”. Answer with one of: ${ids}.`);
    }
    pending.answer = undefined;
    answer(option);
    return true;
  }

  cancel(select: (request: PermissionRequest) => boolean = () => true): void {
    for (const { request, controller } of [...this.#open.values()]) {
      if (select(request)) controller.abort();
    }
  }
}
