import type { Session } from '../../session/types.js';
import type { Changes } from '../../transport/changes.js';
import type { RenderContext } from '../shared/view.js';

/** The conversation under review. */
export interface ChangesSource {
  readonly view: RenderContext;
  readonly session: Session;
  /** From the gateway's snapshots. Absent without them. */
  readonly changes?: Changes;
  refresh(): Promise<void>;
}
