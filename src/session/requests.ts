// Builds what the broker judges, from an agent's request or from an action of ours.
import { isRecord } from '../transport/checks.js';
import { randomId } from '../transport/id.js';
import { ProblemError } from '../transport/problem.js';
import { resolvePath } from './paths.js';
import type { PermissionOption, PermissionRequest, ToolCall } from './state.js';
import { given } from './timeline.js';
import type { ActionToAuthorize } from './types.js';

/** Room for base64 in an argument named `file`. Resolving a path takes memory for each folder. */
const MAX_FOLDERS = 1_000_000;

const OWN_OPTIONS: readonly PermissionOption[] = [
  { optionId: 'allow_once', kind: 'allow_once', name: 'Allow' },
  { optionId: 'allow_always', kind: 'allow_always', name: 'Always allow' },
  { optionId: 'reject_once', kind: 'reject_once', name: 'Deny' },
];

/** Agents do not always list a call's files under `locations`, so its input is searched too. */
function pathsIn(input: unknown): string[] {
  return Object.entries(isRecord(input) ? input : {}).flatMap(([key, value]) =>
    /^(file|(\w+_?)?paths?)$/i.test(key) ? [value].flat().filter((v) => typeof v === 'string') : [],
  );
}

export function actionRequest(
  session: { id: string; cwd: string },
  action: ActionToAuthorize,
): PermissionRequest {
  const paths = action.paths ?? pathsIn(action.input);
  if (paths.some((path) => path.split(/[\\/]/, MAX_FOLDERS + 1).length > MAX_FOLDERS)) {
    throw new ProblemError({
      code: 'message-too-large',
      message: `A path in the request has more than ${MAX_FOLDERS} folders.`,
      remedy: 'Send a shorter path.',
    });
  }
  return {
    id: randomId(),
    sessionId: session.id,
    source: action.source,
    name: action.name,
    title: action.title ?? action.name,
    kind: action.kind ?? 'other',
    paths: [...new Set(paths.map((path) => resolvePath(session.cwd, path)))],
    content: action.content ?? [],
    options: OWN_OPTIONS,
    ...given({ server: action.server, input: action.input }),
  };
}

export function agentRequest(
  session: { id: string; cwd: string },
  call: ToolCall,
  options: readonly PermissionOption[],
): PermissionRequest {
  const { toolCallId, title, kind, input, content } = call;
  const paths = [
    ...call.locations.map(({ path }) => path),
    ...content.flatMap((item) => (item.type === 'diff' ? item.path : [])),
    ...pathsIn(input),
  ];
  const name = call.name ?? title ?? toolCallId;
  const action = { source: 'agent', name, title, kind, paths, input, content } as const;
  return { ...actionRequest(session, action), toolCallId, options };
}
