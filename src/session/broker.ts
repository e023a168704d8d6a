import { messageOf, type Problem } from '../transport/problem.js';
import type { Attendance } from './attendance.js';
import { decide } from './policy.js';
import { allows, onceFor, type RememberedAnswers } from './remembered.js';
import type { PermissionOption, PermissionRequest } from './state.js';
import type { AuditRecord, Policy } from './types.js';

interface BrokerHost {
  readonly attendance: Attendance;
  policy(): Policy | undefined;
  audit(record: AuditRecord): void;
  report(problem: Problem): void;
}

export interface Inquiry {
  request: PermissionRequest;
  cwd: string;
  /** Those of the request's conversation. */
  answers: RememberedAnswers;
  /** Answers the request as cancelled. */
  signal: AbortSignal;
  /** Shows the request to the user. Returns a function that takes it away. */
  show(answer: (option: PermissionOption) => void): () => void;
}

/** An automatic answer prefers a “once” option, so that the agent stores no rule. */
function optionFor({ options }: PermissionRequest, allow: boolean): PermissionOption | undefined {
  const fitting = options.filter((option) => allows(option) === allow);
  return fitting.find((option) => option.kind.endsWith('once')) ?? fitting[0];
}

/** Gives every request exactly one answer: the policy's, a remembered one, the user's, or no. */
export class Broker {
  readonly #host: BrokerHost;

  constructor(host: BrokerHost) {
    this.#host = host;
  }

  judge({ request, cwd, answers, signal, show }: Inquiry): Promise<AuditRecord> {
    const host = this.#host;
    return new Promise((resolve) => {
      const cleanups: (() => void)[] = [];
      let done = false;
      const finish = (by: AuditRecord['by'], option?: PermissionOption): void => {
        if (done) return;
        done = true;
        cleanups.forEach((cleanup) => cleanup());
        const refusal = by === 'cancel' ? 'cancelled' : 'denied';
        const outcome = option && allows(option) ? 'allowed' : refusal;
        const optionId = option?.optionId;
        const record = { time: Date.now(), request, outcome, by, optionId } as const;
        host.audit(record);
        resolve(record);
      };
      const settle = (by: AuditRecord['by'], allow: boolean): void =>
        finish(by, optionFor(request, allow));

      const recall = (): void => {
        const option = answers.optionFor(request);
        if (option) finish('remembered', option);
      };

      const ask = (): void => {
        recall();
        if (done) return;
        if (!host.attendance.present || request.options.length === 0) {
          return settle('unattended', false);
        }
        cleanups.push(host.attendance.onLeft(() => settle('unattended', false)));
        cleanups.push(answers.onChange(recall));
        const hide = show((option) => {
          const once = onceFor(request, option);
          finish('user', once ?? option);
          if (once) answers.remember(request, option);
        });
        // A listener may have answered while the request was being shown.
        if (done) hide();
        else cleanups.push(hide);
      };

      const cancel = (): void => finish('cancel');
      if (signal.aborted) return cancel();
      signal.addEventListener('abort', cancel);
      cleanups.push(() => signal.removeEventListener('abort', cancel));

      decide(host.policy(), request, cwd).then(
        (decision) => {
          if (done) return;
          if (decision === 'ask') ask();
          else settle('policy', decision === 'allow');
        },
        (error: unknown) => {
          host.report({
            code: 'policy-failed',
            message: `“${request.title}” was denied because the policy failed: ${messageOf(error)}.`,
            remedy: 'Correct the permission policy.',
          });
          settle('policy-error', false);
        },
      );
    });
  }
}
