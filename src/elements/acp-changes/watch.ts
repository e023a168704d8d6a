import { nothing } from 'lit';
import type { Session } from '../../session/types.js';
import { LIST_CHANGES, type Changes } from '../../transport/changes.js';
import { toProblem } from '../../transport/problem.js';
import { Lazy } from '../shared/lazy.js';
import type { RenderContext } from '../shared/view.js';
import type { Review } from './review.js';
import type { ChangesSource } from './types.js';

const code = new Lazy(() => import('./review.js'));

/** Learns, whenever a turn has ended, whether there are changes. Only then is the review loaded. */
export class ChangesWatch implements ChangesSource {
  readonly view: RenderContext;
  readonly session: Session;
  changes?: Changes;
  #review?: Review;
  #seen?: unknown;
  #asked = 0;
  #hasDiffs = false;

  constructor(view: RenderContext, session: Session) {
    this.view = view;
    this.session = session;
  }

  async refresh(): Promise<void> {
    const { client, id: sessionId } = this.session;
    if (!client.getSnapshot().gateway?.snapshots) return;
    const asked = ++this.#asked;
    const changes = await client.request(LIST_CHANGES, { sessionId }).catch((error: unknown) => {
      // It is asked again when the connection is back.
      this.#seen = this.session.getSnapshot().status === 'detached' ? undefined : this.#seen;
      const problem = toProblem(error, 'no-snapshot', 'Try again.');
      return { files: [], total: 0, turns: [], ...this.changes, problem };
    });
    if (asked !== this.#asked) return;
    this.changes = changes as Changes;
    this.view.host.requestUpdate();
  }

  render(): unknown {
    const { status, timeline, toolCalls } = this.session.getSnapshot();
    const lastEnd = timeline.findLast(({ type }) => type === 'turn-end');
    if (lastEnd !== this.#seen && (status === 'ready' || status === 'running')) {
      this.#seen = lastEnd;
      this.#hasDiffs = toolCalls.some(({ content }) => content.some(({ type }) => type === 'diff'));
      void this.refresh();
    }
    const { total, revert, problem } = this.changes ?? {};
    const isReported = problem ?? !this.session.client.getSnapshot().gateway?.snapshots;
    const module =
      total || revert || (isReported && this.#hasDiffs) ? this.view.need(code) : undefined;
    return module ? (this.#review ??= new module.Review(this)).render() : nothing;
  }
}
