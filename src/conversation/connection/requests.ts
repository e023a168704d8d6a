import type { PermissionRequest } from '../../session/state.js';
import type { Elicitation, Session } from '../../session/types.js';
import type { Owner } from '../owner.js';

/** Keeps track of what the agent asks the user: permission requests, and forms in progress. */
export class AgentRequests {
  readonly #owner: Owner;
  /** Whether each request that the page was offered is left to the user. */
  readonly #offered = new WeakMap<PermissionRequest, boolean>();
  readonly #forms = new Map<string, Map<string, string[]>>();

  constructor(owner: Owner) {
    this.#owner = owner;
  }

  permissions(session: Session | undefined): PermissionRequest[] {
    return session?.getSnapshot().permissions.filter((asked) => this.#offered.get(asked)) ?? [];
  }

  /** Offers each new request to the page first. */
  offer(session: Session): void {
    for (const request of session.getSnapshot().permissions) {
      if (this.#offered.has(request)) continue;
      this.#offered.set(request, false);
      const respond = (optionId: string): boolean => session.answer(request.id, optionId);
      this.#offered.set(
        request,
        this.#owner.options.onPermission?.({ request, respond }) !== false,
      );
    }
  }

  /** A question that is asked again after a reconnection has a new id, so its content is the key. */
  formValues(question: Elicitation): Map<string, string[]> {
    const key = JSON.stringify({ ...question, id: undefined });
    const values = this.#forms.get(key) ?? new Map<string, string[]>();
    this.#forms.set(key, values);
    return values;
  }

  forgetForms(): void {
    this.#forms.clear();
  }
}
