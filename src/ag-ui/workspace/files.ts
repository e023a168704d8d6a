// /api/files
import { isUtf8 } from 'node:buffer';
import type { FileHandle } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import { confined, PathText, readBody } from '../http/call.js';
import type { AgUiExchange, Handler, RouteTable } from '../http/call.js';
import { check } from '../../gateway/http/body.js';
import { badField, fieldTooLarge, problem } from '../../gateway/http/problems.js';
import type { UserFiles } from '../../gateway/isolation/user-files.js';
import { entryAt, PARALLEL_LOOKUPS, writable } from './paths.js';

const Base = z.object({ base: PathText.default('.') });
const Named = z.object({ path: PathText.min(1) });
const Written = Named.extend({ content: z.string().default('') });

const byName = new Intl.Collator('en').compare;

interface Item {
  name: string;
  path: string;
  isDirectory: boolean;
  size: number | null;
  /** In seconds since 1970. */
  modifiedTime: number;
}

/** What the system's errors mean for the field `path`. */
const FAULTS: Record<string, [code: string, fault: string]> = {
  ENOENT: ['not-found', 'it does not exist'],
  EEXIST: ['already-exists', 'it exists already'],
  ENOTDIR: ['bad-request', 'it needs a folder where there is a file'],
  EISDIR: ['bad-request', 'it is a folder'],
  ENXIO: ['bad-request', 'it is not a file'],
  ELOOP: ['bad-request', 'it is a symlink'],
  ENAMETOOLONG: ['bad-request', 'it is too long'],
  EACCES: ['forbidden', 'the gateway has no permission for it'],
  EPERM: ['forbidden', 'the gateway has no permission for it'],
  EROFS: ['forbidden', 'it is read-only'],
};

const route =
  (handler: (call: AgUiExchange, base: string, files: UserFiles) => Promise<object>): Handler =>
  async (call) => {
    const base = await confined(call, 'base', check(Base, call.query).base);
    return handler(call, base, call.core.files(call.user)).catch((error: NodeJS.ErrnoException) => {
      const [code, fault] = FAULTS[error.code ?? ''] ?? [];
      throw code ? problem(code, `path: ${fault}.`, 'Check the path.') : error;
    });
  };

const locate = (call: AgUiExchange, base: string, path: string): Promise<string> =>
  confined(call, 'path', resolve(base, path));

/** Using a pipe or a device could wait for ever. */
async function withFile<Result>(
  opening: Promise<FileHandle>,
  use: (file: FileHandle, size: number) => Promise<Result>,
): Promise<Result> {
  const file = await opening;
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw badField('path', 'it is not a file');
    return await use(file, stats.size);
  } finally {
    await file.close();
  }
}

async function list(call: AgUiExchange, base: string, files: UserFiles): Promise<object> {
  const { path } = check(z.object({ path: PathText.default('.') }), call.query);
  const folder = await locate(call, base, path);
  const describe = async (name: string): Promise<Item> => {
    const entry = join(folder, name);
    // A link that leaves the roots tells nothing of its target.
    const stats = await locate(call, folder, name)
      .then((real) => files.lstat(real))
      .catch(() => files.lstat(entry));
    return {
      name,
      path: relative(base, entry),
      isDirectory: stats.isDirectory(),
      size: stats.isFile() ? stats.size : null,
      modifiedTime: stats.mtimeMs / 1000,
    };
  };
  // An entry can go while the folder is being read.
  const described = await pLimit(PARALLEL_LOOKUPS).map(await files.readdir(folder), (name) =>
    describe(name).catch(() => []),
  );
  const items = described.flat();
  items.sort((a, b) => +b.isDirectory - +a.isDirectory || byName(a.name, b.name));
  return { items, path };
}

async function read(call: AgUiExchange, base: string, files: UserFiles): Promise<object> {
  const { path } = check(Named, call.query);
  const file = await locate(call, base, path);
  const limit = call.core.limits.maxMessageBytes;
  const bytes = await withFile(files.open(file, 'read'), (handle, size) => {
    if (size > limit) throw fieldTooLarge('path', limit);
    return handle.readFile();
  });
  if (!isUtf8(bytes)) throw badField('path', 'it is not UTF-8 text', 'Choose a text file.');
  return { content: bytes.toString(), path };
}

async function create(call: AgUiExchange, base: string, files: UserFiles): Promise<object> {
  const { path, content } = await readBody(call, Written);
  const file = writable(await locate(call, base, path));
  await files.makeParents(file);
  await withFile(files.open(file, 'create'), (handle) => handle.writeFile(content));
  return { success: true, path };
}

async function update(call: AgUiExchange, base: string, files: UserFiles): Promise<object> {
  const { path, content } = await readBody(call, Named.extend({ content: z.string() }));
  const file = writable(await locate(call, base, path));
  await withFile(files.open(file, 'write'), async (handle) => {
    await handle.truncate();
    await handle.writeFile(content);
  });
  return { success: true, path };
}

async function remove(call: AgUiExchange, base: string, files: UserFiles): Promise<object> {
  const { path } = check(Named, call.query);
  await files.remove(writable(await entryAt(call, 'path', base, path)));
  return { success: true, path };
}

async function makeFolder(call: AgUiExchange, base: string, files: UserFiles): Promise<object> {
  const { path } = check(Named, call.query);
  const folder = writable(await locate(call, base, path));
  await files.makeParents(folder);
  await files.mkdir(folder);
  return { success: true, path };
}

export const fileRoutes: RouteTable = {
  '/api/files': {
    GET: route(list),
    POST: route(create),
    PUT: route(update),
    DELETE: route(remove),
  },
  '/api/files/content': { GET: route(read) },
  '/api/files/mkdir': { POST: route(makeFolder) },
};
