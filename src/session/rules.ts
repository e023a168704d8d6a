import zeptomatch from 'zeptomatch';
import { resolvePath } from './paths.js';
import type { PermissionRequest } from './state.js';
import type { PolicyRule } from './types.js';

const RULE_KEYS = ['decision', 'kind', 'name', 'path', 'server', 'source'];

/** Names are not paths: here `*` stands for any text, slashes included. */
function matchesName(pattern: string, name: string | undefined): boolean {
  const parts = pattern.split('*').map((part) => part.replace(/[^\w\s]/g, '\\$&'));
  return name !== undefined && new RegExp(`^${parts.join('.*')}$`, 's').test(name);
}

function matchesPath(pattern: string, path: string, cwd: string): boolean {
  const folder = resolvePath(cwd, '.').replace(/\/?$/, '/');
  const inside = path.startsWith(folder) && zeptomatch(pattern, path.slice(folder.length));
  return inside || zeptomatch(pattern, path);
}

export function matches(rule: PolicyRule, request: PermissionRequest, cwd: string): boolean {
  const unknown = Object.keys(rule).find((key) => !RULE_KEYS.includes(key));
  // A misspelt field would otherwise make the rule match everything.
  if (unknown)
    throw new Error(`a rule has “${unknown}”, which is not one of ${RULE_KEYS.join(', ')}`);
  if (!rule.decision) throw new Error('a rule has no decision');
  const any = (field: PolicyRule['name'], test: (value: string) => boolean): boolean =>
    field === undefined || [field].flat().some(test);
  const covered = (path: string): boolean => any(rule.path, (p) => matchesPath(p, path, cwd));
  const { paths } = request;
  // One path is enough to hold a request back, but all must be covered to let it through.
  const byPath =
    rule.decision === 'allow' ? paths.length > 0 && paths.every(covered) : paths.some(covered);
  return (
    any(rule.kind, (kind) => kind === request.kind) &&
    any(rule.source, (source) => source === request.source) &&
    any(rule.name, (name) => matchesName(name, request.name)) &&
    any(rule.server, (server) => matchesName(server, request.server)) &&
    (rule.path === undefined || byPath)
  );
}
