import { isUtf8 } from 'node:buffer';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import pLimit from 'p-limit';
import type { ChangedFile, Changes, FileVersions } from '../../transport/changes.js';
import type { RevertOutcome, RevertTarget } from '../../transport/changes.js';
import { toProblem, type Problem } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import { confine } from '../confine.js';
import type { User } from '../core.js';
import { heapSize } from '../heap.js';
import { userFolder } from '../isolation/folders.js';
import type { MemoryShare } from '../memory-pool.js';
import * as disk from '../store/files/disk.js';
import type { Metadata, Scope } from '../store/types.js';
import { noSnapshot, notReverted } from './problems.js';
import { recordMemory } from './record-memory.js';
import { Snapshots } from './snapshots.js';
import { changedSince, changesOf, isKept, lastRevert } from './steps.js';
import { withoutIgnored, withStep, type Cause, type Step } from './steps.js';

const MAX_LISTED = 1000;
const MAX_SHOWN_BYTES = 2 ** 20;
const MAX_TOLD = 100;
const PROMPT_LENGTH = 80;
/** A folder that could not be snapshotted is usually too large, and costly to walk again. */
const RETRY_MS = 60_000;

/** What is stored of a conversation's changes. */
interface ChangeRecord {
  version: 1;
  /** The latest snapshot. */
  tree?: string;
  steps: readonly Step[];
  /** What has been changing the folder since `tree`. It outlasts a killed gateway. */
  cause?: Cause;
  /** The steps before this one are known to the agent. */
  told: number;
}

type Work<Result> = (record: ChangeRecord, snapshots: Snapshots) => Promise<Result>;

function excerpt(prompt: readonly ContentBlock[]): string {
  const text = prompt.findLast((block) => block.type === 'text')?.text ?? '';
  return [...text.slice(0, 1000).replace(/\s+/g, ' ').trim()].slice(0, PROMPT_LENGTH).join('');
}

/** Snapshots a conversation's folder around each turn, and reverts what the turns changed. */
export class ChangeTracker {
  /** End it when the conversation closes. */
  readonly memory: MemoryShare<'steps'>;
  readonly #settings: GatewaySettings;
  readonly #sessionId: string;
  readonly #cwd: string;
  readonly #name: string;
  readonly #home: string;
  readonly #inOrder = pLimit(1);
  /** Read once, since the conversation's lease makes this its only writer. */
  #record?: ChangeRecord;
  #isRunning = false;
  #failure?: { problem: Problem; at: number };
  #listed?: { tree: string | undefined; steps: number; files: ChangedFile[] };

  constructor(
    settings: GatewaySettings,
    { user, agent }: Scope,
    { sessionId, cwd = '.' }: Metadata,
  ) {
    this.memory = recordMemory(user);
    this.#settings = settings;
    this.#sessionId = sessionId;
    this.#cwd = cwd;
    this.#name = disk.fileName(JSON.stringify([agent, sessionId]));
    this.#home = join(userFolder(settings, user), 'snapshots', disk.fileName(cwd));
  }

  /** Snapshots the folder before a turn. A failure stops no turn: `list` reports it. */
  async prepare(user: User): Promise<void> {
    if (this.#failure && Date.now() - this.#failure.at < RETRY_MS) return;
    await this.#tolerantly(user, (record, snapshots) => this.#catchUp(record, snapshots));
  }

  /** Runs a turn that `prepare` came before. `send` gets what the agent must be told of reverts. */
  async during<Result>(
    user: User,
    prompt: readonly ContentBlock[],
    send: (notes: ContentBlock[]) => Promise<Result>,
  ): Promise<Result> {
    if (this.#failure || !this.#isOn) return send([]);
    // Nothing is awaited before `send`, or a cancel could reach the agent ahead of its prompt.
    const record = this.#load();
    const isCommand = prompt[0]?.type === 'text' && prompt[0].text.startsWith('/');
    const notes = isCommand ? [] : revertNotes(record.steps.slice(record.told));
    if (!isCommand) record.told = record.steps.length;
    const cause: Cause = { by: 'turn', prompt: excerpt(prompt) };
    this.#isRunning = true;
    void this.#tolerantly(user, () => this.#save(Object.assign(record, { cause })));
    try {
      return await send(notes);
    } finally {
      await this.#tolerantly(user, (now, snapshots) => this.#catchUp(now, snapshots));
      this.#isRunning = false;
    }
  }

  async list(user: User): Promise<Changes> {
    let changes: Changes = { files: [], total: 0, turns: [] };
    if (!this.#failure) {
      await this.#tolerantly(user, async (record, snapshots) => {
        await this.#refresh(record, snapshots);
        changes = await this.#describe(record, snapshots);
      });
    }
    return { ...changes, problem: this.#failure?.problem };
  }

  read(user: User, path: string): Promise<FileVersions> {
    return this.#use(user, async ({ steps }, snapshots) => {
      const [change] = changesOf(steps, { path });
      if (!change || !isKept(change)) return {};
      const sides = await Promise.all([snapshots.read(change.from), snapshots.read(change.to)]);
      const isText = (side: Buffer): boolean =>
        side.length <= MAX_SHOWN_BYTES && isUtf8(side) && !side.includes(0);
      return sides.every(isText) ? { before: String(sides[0]), after: String(sides[1]) } : {};
    });
  }

  revert(user: User, target: RevertTarget, confirmed: readonly string[]): Promise<RevertOutcome> {
    return this.#use(user, async (record, snapshots) => {
      if (this.#isRunning) throw notReverted('a turn is running', 'Stop it, or let it end.');
      await this.#catchUp(record, snapshots);
      const changes = changesOf(record.steps, target).filter(isKept);
      if (changes.length === 0) {
        throw notReverted('no file that the snapshots keep differs', 'Look at the changes again.');
      }
      const agreed = new Set(confirmed);
      const conflicts = changes.flatMap(({ path, byOthers }) => (byOthers ? path : []));
      if (conflicts.some((path) => !agreed.has(path))) return { conflicts };
      record.cause = { by: 'revert', undoes: 'undo' in target ? target.undo : undefined };
      await this.#save(record);
      await snapshots.revert(record.tree!, changes).finally(() => this.#catchUp(record, snapshots));
      return { conflicts: [] };
    });
  }

  /** Deletes its record, and the snapshots that no other conversation needs. */
  async remove(user: User): Promise<void> {
    await this.#inOrder(() => {
      this.#record = undefined;
      disk.removeFile(this.#file);
    });
    await this.#tolerantly(user, (_, snapshots) => snapshots.drop(this.#name));
  }

  get #isOn(): boolean {
    return this.#settings.limits.maxSnapshotBytes > 0;
  }

  get #file(): string {
    return join(this.#home, `${this.#name}.json`);
  }

  #use<Result>(user: User, work: Work<Result>): Promise<Result> {
    return this.#inOrder(async () => {
      const folder = await confine(user, this.#cwd);
      const snapshots = new Snapshots(this.#settings, user, folder, join(this.#home, 'git'));
      return work(this.#load(), snapshots);
    });
  }

  async #tolerantly(user: User, work: Work<void>): Promise<void> {
    if (!this.#isOn) return;
    try {
      await this.#use(user, work);
      this.#failure = undefined;
    } catch (error) {
      const problem = toProblem(error, 'no-snapshot', 'Check the gateway’s data folder.');
      this.#failure = { problem, at: Date.now() };
      this.#settings.log.warn({ sessionId: this.#sessionId, problem }, 'no snapshot');
    }
  }

  /** A running turn's changes become one step when it ends. */
  async #refresh(record: ChangeRecord, snapshots: Snapshots): Promise<void> {
    if (!this.#isRunning && (record.cause ?? record.steps.length > 0)) {
      await this.#catchUp(record, snapshots);
    }
  }

  /** Takes a snapshot, and puts what has changed since the last one down to the record's cause. */
  async #catchUp(record: ChangeRecord, snapshots: Snapshots): Promise<void> {
    const tree = await snapshots.take();
    if (tree === record.tree && !record.cause) return;
    if (tree !== record.tree) await snapshots.keep(this.#name, tree);
    const changes = withoutIgnored(await snapshots.diff(record.tree ?? tree, tree));
    const steps = withStep(record.steps, { ...(record.cause ?? { by: 'other' }), changes });
    if (steps !== record.steps) this.memory.claim('steps', heapSize(steps));
    await this.#save(Object.assign(record, { tree, steps, cause: undefined }));
  }

  async #describe({ tree, steps }: ChangeRecord, snapshots: Snapshots): Promise<Changes> {
    const changes = changedSince(steps);
    if (!this.#listed || this.#listed.tree !== tree || this.#listed.steps !== steps.length) {
      const shown = changes.slice(0, MAX_LISTED);
      const counts = await snapshots.countLines(shown.filter(isKept));
      const files = shown.map((change): ChangedFile => {
        const { path, from, to } = change;
        const [added, removed] = counts.get(path) ?? [];
        const status = from ? (to ? 'modified' : 'deleted') : 'added';
        return { path, status, added, removed, notKept: !isKept(change) || undefined };
      });
      this.#listed = { tree, steps: steps.length, files };
    }
    const differing = new Set(changes.map(({ path }) => path));
    const turns = steps.flatMap((one, step) =>
      one.by === 'turn' && one.changes.some(({ path }) => differing.has(path))
        ? { step, prompt: one.prompt }
        : [],
    );
    const step = lastRevert(steps);
    const files = step < 0 ? 0 : changesOf(steps, { undo: step }).length;
    const revert = files > 0 ? { step, files } : undefined;
    return { files: this.#listed.files, total: changes.length, turns, revert };
  }

  #load(): ChangeRecord {
    const record = this.#record ?? this.#read();
    if (!this.#record) this.memory.claim('steps', heapSize(record.steps));
    return (this.#record = record);
  }

  #read(): ChangeRecord {
    const text = disk.readText(this.#file);
    if (text === undefined) return { version: 1, steps: [], told: 0 };
    const record = disk.parseJson(text) as ChangeRecord | null;
    if (record?.version === 1 && Array.isArray(record.steps)) return record;
    throw noSnapshot(
      'this conversation’s record of them is damaged, or comes from a later release',
      'Start a new conversation.',
    );
  }

  /** Off the event loop: a rename over a file waits for the disk, and each turn has two. */
  async #save(record: ChangeRecord): Promise<void> {
    const draft = `${this.#file}.new`;
    await mkdir(this.#home, { recursive: true, mode: 0o700 });
    await writeFile(draft, JSON.stringify(record), { mode: 0o600 });
    await rename(draft, this.#file);
  }
}

function revertNotes(steps: readonly Step[]): ContentBlock[] {
  const reverts = steps.filter(({ by }) => by === 'revert');
  const paths = [...new Set(reverts.flatMap(({ changes }) => changes.map(({ path }) => path)))];
  if (paths.length === 0) return [];
  const more = paths.length > MAX_TOLD ? ` and ${paths.length - MAX_TOLD} more` : '';
  const text =
    'Since your last turn, the user has reverted changes to these files, or undone such a revert: ' +
    `${JSON.stringify(paths.slice(0, MAX_TOLD))}${more}. Read them again before you rely on them.`;
  return [{ type: 'text', text }];
}
