import type { PermissionRequest } from './state.js';
import type { Decision, Policy, PolicyRule } from './types.js';

const DECISIONS: readonly unknown[] = ['allow', 'deny', 'ask'];

/** Throws if the policy does, or gives something that is no decision. */
export async function decide(
  policy: Policy | undefined,
  request: PermissionRequest,
  cwd: string,
): Promise<Decision> {
  let decision: Decision | undefined;
  if (typeof policy === 'function') decision = await policy(request);
  else if (typeof policy !== 'object' || policy === null) decision = policy;
  else {
    const table = (Array.isArray(policy) ? { rules: policy } : policy) as {
      rules?: readonly PolicyRule[];
      default?: Decision;
    };
    // Loaded here, so that a page without rules does not fetch the glob matcher.
    const { matches } = await import('./rules.js');
    decision = table.rules?.find((rule) => matches(rule, request, cwd))?.decision ?? table.default;
  }
  decision ??= request.source === 'app' ? 'allow' : 'ask';
  if (DECISIONS.includes(decision)) return decision;
  throw new Error(`it gave ${JSON.stringify(decision)} instead of allow, deny or ask`);
}
