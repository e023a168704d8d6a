import type { Session } from '../../session/types.js';
import type { Changes } from '../../transport/changes.js';
import type { View } from '../shared/view.js';

/** The conversation under review. */
export interface ChangesSource {
  readonly view: View;
  readonly session: Session;
  /** From the gateway's snapshots. Absent without them. */
  readonly changes?: Changes;
  refresh(): Promise<void>;
}
