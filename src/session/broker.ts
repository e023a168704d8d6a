import { messageOf, type Problem } from '../transport/problem.js';
import type { Attendance } from './attendance.js';
import { decide } from './policy.js';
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
  /** Answers the request as cancelled. */
  signal: AbortSignal;
  /** Shows the request to the user. Returns a function that takes it away. */
  show(answer: (option: PermissionOption) => void): () => void;
}

const allows = (option: PermissionOption): boolean => option.kind.startsWith('allow');

/** An answer that is not the user's own commits the agent to as little as it offers. */
function optionFor({ options }: PermissionRequest, allow: boolean): PermissionOption | undefined {
  const fitting = options.filter((option) => allows(option) === allow);
  return fitting.find((option) => option.kind.endsWith('once')) ?? fitting[0];
}

/** What an “always” covers: the same tool, and for a shell only the same command. */
function memoryKey({ source, server, name, title, kind, input }: PermissionRequest): string {
  const command = (input as { command?: unknown } | undefined)?.command ?? input;
  return JSON.stringify([source, server, name, title, kind, kind === 'execute' ? command : null]);
}

/** Gives every request exactly one answer: the policy's, a remembered one, the user's, or no. */
export class Broker {
  readonly #host: BrokerHost;
  readonly #remembered = new Map<string, boolean>();

  constructor(host: BrokerHost) {
    this.#host = host;
  }

  forget(): void {
    this.#remembered.clear();
  }

  judge({ request, cwd, signal, show }: Inquiry): Promise<AuditRecord> {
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

      const ask = (): void => {
        const key = memoryKey(request);
        const remembered = this.#remembered.get(key);
        if (remembered !== undefined) return settle('remembered', remembered);
        if (!host.attendance.present || request.options.length === 0) {
          return settle('unattended', false);
        }
        cleanups.push(host.attendance.onLeft(() => settle('unattended', false)));
        const hide = show((option) => {
          if (option.kind.endsWith('always')) this.#remembered.set(key, allows(option));
          finish('user', option);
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
