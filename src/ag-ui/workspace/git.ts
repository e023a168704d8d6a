// /api/git
import { z } from 'zod';
import {
  PathText,
  readBody,
  type AgUiExchange,
  type Handler,
  type RouteTable,
} from '../http/call.js';
import { check } from '../../gateway/http/body.js';
import { badField } from '../../gateway/http/problems.js';
import { openRepository, type Repository } from './repository.js';

const Dir = z.object({ dir: PathText.default('.') });
const OneFile = Dir.extend({ file: PathText.min(1) });
const Log = Dir.extend({ limit: z.coerce.number().int().min(1).max(10_000).default(50) });
const Diff = Dir.extend({ staged: z.stringbool().default(false), file: PathText.optional() });
const Commit = Dir.extend({
  message: z
    .string()
    .regex(/\S/, 'it is empty')
    .regex(/^[^\0]*$/, 'it holds a NUL character'),
  files: z.array(PathText.min(1)).max(10_000).nullish(),
});

async function requireRepository(call: AgUiExchange, dir: string): Promise<Repository> {
  const repository = await openRepository(call, dir);
  if (!repository) throw badField('dir', 'it is not in a git repository', 'Run git init there.');
  return repository;
}

const rowsOf = (output: string): string[][] =>
  output.split('\n').flatMap((line) => (line ? [line.split('\0')] : []));

async function status(call: AgUiExchange): Promise<object> {
  const repository = await openRepository(call, check(Dir, call.query).dir);
  if (!repository) return { branch: '', ahead: 0, behind: 0, files: [], isRepo: false };
  const branch = (await repository.git(['branch', '--show-current'])).trim() || 'HEAD';
  const output = await repository.git(['status', '--porcelain', '--branch', '-z']);
  const [head = '', ...records] = output.split('\0').slice(0, -1);
  const count = (word: string): number => Number(new RegExp(`${word} (\\d+)`).exec(head)?.[1] ?? 0);
  const files = [];
  for (let index = 0; index < records.length; index++) {
    const record = records[index] as string;
    const [inIndex, inTree, path] = [record.charAt(0), record.charAt(1), record.slice(3)];
    if (inIndex === '?') files.push({ status: '??', path, staged: false });
    else {
      if (inIndex !== ' ') files.push({ status: inIndex, path, staged: true });
      if (inTree !== ' ') files.push({ status: inTree, path, staged: false });
    }
    // The next record is the file's name before it was renamed or copied.
    if (/[RC]/.test(inIndex + inTree)) index++;
  }
  return { branch, ahead: count('ahead'), behind: count('behind'), files, isRepo: true };
}

async function log(call: AgUiExchange): Promise<object> {
  const { dir, limit } = check(Log, call.query);
  const repository = await openRepository(call, dir);
  const format = '--format=%H%x00%h%x00%an%x00%aI%x00%s';
  // Before the first commit, HEAD names nothing.
  const commits = [`--max-count=${limit}`, '--ignore-missing', 'HEAD', '--'];
  const output = await repository?.git(['log', '--no-show-signature', format, ...commits]);
  return {
    entries: rowsOf(output ?? '').map(([hash, shortHash, author, date, message]) => ({
      hash,
      shortHash,
      author,
      date,
      message,
    })),
  };
}

async function diff(call: AgUiExchange): Promise<object> {
  const { dir, staged, file } = check(Diff, call.query);
  const { git, pathspec } = await requireRepository(call, dir);
  const options = ['--no-color', '--no-ext-diff', '--no-textconv', ...(staged ? ['--cached'] : [])];
  return { diff: await git(['diff', ...options, ...(await pathspec('file', file ? [file] : []))]) };
}

async function branches(call: AgUiExchange): Promise<object> {
  const repository = await openRepository(call, check(Dir, call.query).dir);
  const format = '--format=%(refname)%00%(HEAD)%00%(symref)';
  const output = await repository?.git(['for-each-ref', format, 'refs/heads', 'refs/remotes']);
  const found = rowsOf(output ?? '')
    .filter(([, , target]) => !target)
    .map(([ref = '', head]) => ({
      name: ref.replace(/^refs\/(heads\/)?/, ''),
      isRemote: ref.startsWith('refs/remotes/'),
      isCurrent: head === '*',
    }));
  return { branches: found, current: found.find(({ isCurrent }) => isCurrent)?.name ?? '' };
}

async function commit(call: AgUiExchange): Promise<object> {
  const { dir, message, files } = await readBody(call, Commit);
  const { git, pathspec } = await requireRepository(call, dir);
  if (files?.length) await git(['add', ...(await pathspec('files', files))], { field: 'files' });
  const staged = await git(['diff', '--cached', '--name-only']);
  if (!staged) return { success: false, hash: null, message: 'Nothing to commit' };
  await git(['commit', '--file=-'], { input: message });
  return { success: true, hash: (await git(['rev-parse', 'HEAD'])).trim(), message };
}

const onFile =
  (...command: string[]): Handler =>
  async (call) => {
    const { dir, file } = check(OneFile, call.query);
    const { git, pathspec } = await requireRepository(call, dir);
    await git([...command, ...(await pathspec('file', [file]))], { field: 'file' });
    return { success: true, file };
  };

export const gitRoutes: RouteTable = {
  '/api/git/status': { GET: status },
  '/api/git/log': { GET: log },
  '/api/git/diff': { GET: diff },
  '/api/git/branches': { GET: branches },
  '/api/git/commit': { POST: commit },
  '/api/git/stage': { POST: onFile('add') },
  '/api/git/unstage': { POST: onFile('reset', '--quiet') },
  '/api/git/discard': { POST: onFile('restore') },
};
