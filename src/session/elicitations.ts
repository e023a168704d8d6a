import { RequestError, type CreateElicitationRequest } from '@agentclientprotocol/sdk';
import { randomId } from '../transport/id.js';
import type { Attendance } from './attendance.js';
import type { Elicitation, ElicitationAnswer, ElicitationQuestion } from './types.js';

interface Pending {
  elicitation: Elicitation;
  finish(answer: ElicitationAnswer): void;
}

/** The questions that wait for the user. */
export class Elicitations {
  readonly #pending = new Map<string, Pending>();
  readonly #attendance: Attendance;
  readonly #publish: (elicitations: readonly Elicitation[]) => void;

  constructor(attendance: Attendance, publish: (elicitations: readonly Elicitation[]) => void) {
    this.#attendance = attendance;
    this.#publish = publish;
    attendance.onLeft(() => this.cancel());
  }

  ask(
    question: ElicitationQuestion,
    signal?: AbortSignal,
    id = randomId(),
  ): Promise<ElicitationAnswer> {
    if (!this.#attendance.present || signal?.aborted) return Promise.resolve({ action: 'cancel' });
    this.answer(id, { action: 'cancel' });
    return new Promise((resolve) => {
      const cancel = (): void => finish({ action: 'cancel' });
      const finish = (answer: ElicitationAnswer): void => {
        signal?.removeEventListener('abort', cancel);
        this.#pending.delete(id);
        this.#changed();
        resolve(answer);
      };
      signal?.addEventListener('abort', cancel);
      this.#pending.set(id, { elicitation: { ...question, id }, finish });
      this.#changed();
    });
  }

  /** `sessionId` is the conversation's, also where a subagent asks. A gateway may ask for a `server`. */
  askForAgent(
    request: CreateElicitationRequest,
    asker: { sessionId?: string; server?: string },
    signal: AbortSignal,
  ): Promise<ElicitationAnswer> {
    const common = { message: request.message, ...asker };
    // The SDK has checked the fields of the two modes that it knows.
    const asked = request as Extract<CreateElicitationRequest, { mode: 'form' | 'url' }>;
    if (asked.mode === 'form') {
      return this.ask({ ...common, mode: 'form', schema: asked.requestedSchema }, signal);
    }
    if (asked.mode === 'url') {
      return this.ask({ ...common, mode: 'url', url: asked.url }, signal, asked.elicitationId);
    }
    throw RequestError.invalidParams(undefined, 'the elicitation mode must be form or url');
  }

  answer(id: string, answer: ElicitationAnswer): void {
    this.#pending.get(id)?.finish(answer);
  }

  /** Cancels one session's questions, or all. */
  cancel(sessionId?: string): void {
    for (const { elicitation, finish } of [...this.#pending.values()]) {
      if (sessionId === undefined || elicitation.sessionId === sessionId) {
        finish({ action: 'cancel' });
      }
    }
  }

  #changed(): void {
    this.#publish([...this.#pending.values()].map(({ elicitation }) => elicitation));
  }
}
