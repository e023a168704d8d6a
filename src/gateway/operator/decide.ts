import { matches } from '../../session/rules.js';
import type { PermissionRequest } from '../../session/state.js';
import type { Decision, Policy, PolicyRule } from '../../session/types.js';

/** The modes in which known agents stop asking, and the usual names of such modes. */
const UNASKING_MODE =
  /yolo|bypass|danger|accept|^auto|auto$|full.?(access|auto)|workspace.?write|^agent$|allow.?all/i;

function tableOf(policy: Policy): { rules?: readonly PolicyRule[]; default?: Decision } {
  if (typeof policy === 'string') return { default: policy };
  return Array.isArray(policy) ? { rules: policy } : (policy as { default?: Decision });
}

/**
 * The first rule that matches any of `views`, which describe one request, decides. A function gets
 * the first view. Resolves with undefined where the policy says nothing, and rejects if it fails.
 */
export async function decide(
  policy: Policy | undefined,
  views: readonly [PermissionRequest, ...PermissionRequest[]],
  cwd: string,
): Promise<Decision | undefined> {
  if (policy === undefined) return undefined;
  if (typeof policy === 'function') {
    const decision = (await policy(views[0])) ?? undefined;
    if (decision === undefined || ['allow', 'deny', 'ask'].includes(decision)) return decision;
    throw new Error(`it gave ${JSON.stringify(decision)} instead of allow, deny or ask`);
  }
  const table = tableOf(policy);
  const rule = table.rules?.find((one) => views.some((view) => matches(one, view, cwd)));
  return rule?.decision ?? table.default;
}

/** Whether the policy can deny or ask. If so, the agent must keep sending permission requests. */
export function restricts(policy: Policy | undefined): boolean {
  if (policy === undefined || typeof policy === 'function') return policy !== undefined;
  const { rules = [], default: otherwise = 'allow' } = tableOf(policy);
  return otherwise !== 'allow' || rules.some(({ decision }) => decision !== 'allow');
}

export const skipsAsking = (mode: string): boolean => UNASKING_MODE.test(mode);
