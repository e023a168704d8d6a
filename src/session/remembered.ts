import { isRecord, sameJson } from '../transport/checks.js';
import { randomId } from '../transport/id.js';
import { Listeners } from '../transport/store.js';
import type {
  AnswerScope,
  PermissionOption,
  PermissionRequest,
  RememberedAnswer,
} from './state.js';
import { given } from './timeline.js';

/** Fields beside a command that agents word or number anew each time, and that do not change what runs. */
const INCIDENTAL = ['description', 'justification', 'reason', 'timeout', 'call_id', 'turn_id'];

export const allows = (option: PermissionOption): boolean => option.kind.startsWith('allow');

/** What an “always” answer to this request would cover. */
export function scopeOf(request: PermissionRequest): AnswerScope {
  const { source, server, name, title, kind, paths, input, content } = request;
  // Without a name from the agent, `name` is the title, which may quote the change or the purpose.
  const tool = source === 'agent' && name === title ? undefined : name;
  const common = { source, kind, paths, ...given({ server, name: tool }) };
  const command = isRecord(input) ? input.command : undefined;
  const edits = kind === 'edit' || content.some(({ type }) => type === 'diff');
  if (kind === 'execute' && command != null) {
    const fields = Object.entries(input as object).filter(([key]) => !INCIDENTAL.includes(key));
    return { ...common, covers: 'command', input: Object.fromEntries(fields) };
  }
  // An MCP tool's argument that is named like a path need not be a file.
  if (kind !== 'execute' && (edits || kind === 'read') && paths.length > 0 && !server) {
    return { ...common, covers: 'files', paths: [...paths].sort() };
  }
  const described = isRecord(input) ? Object.keys(input).length > 0 : input != null;
  return { ...common, covers: 'call', title, ...(described ? { input } : { content }) };
}

/**
 * The option that the agent gets in place of an “always” that this client remembers. An agent that
 * got its own “always” would stop asking, by a rule of its own that no page can list or undo.
 * Undefined where the option goes to the agent as it is: it is no “always”, it chooses a mode, or
 * the agent offers no “once” beside it.
 */
export function onceFor(
  request: PermissionRequest,
  option: PermissionOption,
): PermissionOption | undefined {
  if (!option.kind.endsWith('always') || request.kind === 'switch_mode') return undefined;
  const once = allows(option) ? 'allow_once' : 'reject_once';
  return request.options.find(({ kind }) => kind === once);
}

/** One conversation's “always” answers. */
export class RememberedAnswers {
  all: readonly RememberedAnswer[] = [];
  readonly #listeners = new Listeners<void>();

  onChange(listener: () => void): () => void {
    return this.#listeners.add(listener);
  }

  /** The option that an earlier answer selects for this request. */
  optionFor(request: PermissionRequest): PermissionOption | undefined {
    if (this.all.length === 0) return undefined;
    const scope = scopeOf(request);
    const answer = this.all.find((each) => sameJson(each.scope, scope));
    const once = answer && (answer.decision === 'allow' ? 'allow_once' : 'reject_once');
    return request.options.find(({ kind }) => kind === once);
  }

  remember(request: PermissionRequest, option: PermissionOption): void {
    const decision = allows(option) ? 'allow' : 'deny';
    this.add([{ id: randomId(), decision, title: request.title, scope: scopeOf(request) }]);
  }

  /** Each replaces an answer with the same scope. */
  add(answers: readonly RememberedAnswer[]): void {
    if (answers.length === 0) return;
    const kept = this.all.filter((old) => !answers.some(({ scope }) => sameJson(scope, old.scope)));
    this.#set([...kept, ...answers]);
  }

  forget(id?: string): void {
    const kept = this.all.filter((answer) => id !== undefined && answer.id !== id);
    if (kept.length < this.all.length) this.#set(kept);
  }

  #set(answers: readonly RememberedAnswer[]): void {
    this.all = answers;
    this.#listeners.emit();
  }
}
