// What happened to a conversation's files, as a list of steps, and what follows from that list.
import type { RevertTarget } from '../../transport/changes.js';

/** A file as git's trees name it, `MODE OBJECT`, or null where there is none. */
export type Version = string | null;

export interface Change {
  readonly path: string;
  readonly from: Version;
  readonly to: Version;
}

export type Cause =
  | { readonly by: 'turn'; readonly prompt: string }
  /** `undoes` is the step of the revert that this one took back. */
  | { readonly by: 'revert'; readonly undoes?: number }
  /** Between turns: the user, or another program. */
  | { readonly by: 'other' };

export type Step = Cause & { readonly changes: readonly Change[] };

/**
 * A path whose content is not kept is stored as a submodule, which needs no object. Were it left
 * out, it could later pass for a new file, and a revert would delete it.
 */
const SUBMODULE = '160000';
export const notKept = (id: string): string => `${SUBMODULE} ${id}`;
export const IGNORED = notKept('1'.repeat(40));

export const isKept = ({ from, to }: Change): boolean =>
  !from?.startsWith(SUBMODULE) && !to?.startsWith(SUBMODULE);

/** Leaves out what is ignored on either side, or lies in a folder that is. */
export function withoutIgnored(changes: readonly Change[]): Change[] {
  const ignored = new Set(
    changes.flatMap(({ path, from, to }) => (from === IGNORED || to === IGNORED ? path : [])),
  );
  const isIgnored = (path: string): boolean =>
    ignored.has(path) || (path.includes('/') && isIgnored(path.slice(0, path.lastIndexOf('/'))));
  return changes.filter(({ path }) => !isIgnored(path));
}

export interface NetChange extends Change {
  /** Part of it was made between turns. */
  readonly byOthers: boolean;
}

/** For each file, the change from before the first step that `starts` accepts until now. */
function netChanges(
  steps: readonly Step[],
  starts: (step: Step, index: number) => boolean,
): NetChange[] {
  const files = new Map<string, NetChange>();
  /** The versions that hold the work of others. An undo can bring one back. */
  const mixed = new Set<string>();
  steps.forEach((step, index) => {
    const isStart = starts(step, index);
    for (const change of step.changes) {
      const known = files.get(change.path);
      if (!known && !isStart) continue;
      const isOthers = step.by === 'other';
      // What others do to a file that is back at its start is no change of the conversation.
      const isNewStart = known && isOthers && known.from === known.to;
      const from = isNewStart ? change.to : (known ?? change).from;
      const version = `${change.to} ${change.path}`;
      const byOthers = from !== change.to && (isOthers || known?.byOthers || mixed.has(version));
      if (byOthers) mixed.add(version);
      files.set(change.path, { ...change, from, byOthers });
    }
  });
  const differing = [...files.values()].filter(({ from, to }) => from !== to);
  return differing.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** The files that the conversation has changed since a step, and that still differ. */
export const changedSince = (steps: readonly Step[], first = 0): NetChange[] =>
  netChanges(steps, (step, index) => index >= first && step.by === 'turn');

/** What a revert would take back. */
export function changesOf(steps: readonly Step[], target: RevertTarget): NetChange[] {
  if ('since' in target) return changedSince(steps, target.since);
  if ('path' in target) return changedSince(steps).filter(({ path }) => path === target.path);
  const left = new Map(steps[target.undo]?.changes.map(({ path, to }) => [path, to]));
  const undone = netChanges(steps, (step, index) => index === target.undo && step.by === 'revert');
  // A later turn's work would go too, so that also calls for asking the user.
  return undone.map((change) => ({ ...change, byOthers: change.to !== left.get(change.path) }));
}

/** The latest revert that has not been undone, or -1. An undo that overwrote work counts as one. */
export function lastRevert(steps: readonly Step[]): number {
  const undone = new Set(steps.map((step) => step.by === 'revert' && step.undoes));
  return steps.findLastIndex((step, index) => {
    if (step.by !== 'revert' || undone.has(index)) return false;
    if (step.undoes === undefined) return true;
    const left = new Map(steps[step.undoes]!.changes.map(({ path, to }) => [path, to]));
    return step.changes.some(({ path, from }) => left.get(path) !== from);
  });
}

/** Adds a step. Of what others changed, only files that the conversation has touched are noted. */
export function withStep(steps: readonly Step[], step: Step): readonly Step[] {
  let { changes } = step;
  if (step.by === 'other' && changes.length > 0) {
    const touched = new Set(steps.flatMap((one) => one.changes.map(({ path }) => path)));
    changes = changes.filter(({ path }) => touched.has(path));
  }
  return changes.length > 0 ? [...steps, { ...step, changes }] : steps;
}
