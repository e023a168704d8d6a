// What a page may learn of its conversation's files: their names, and the text of some.
import { realpath } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { decide } from '../../session/policy.js';
import { actionRequest } from '../../session/requests.js';
import type { FoundFiles } from '../../transport/extensions.js';
import type { Params } from '../../transport/json-rpc.js';
import type { GatewaySettings } from '../config/settings.js';
import { confine } from '../confine.js';
import type { User } from '../core.js';
import { FileIndex } from '../files/file-index.js';
import { fileNotShown, readText } from '../files/read-text.js';
import { UserFiles } from '../isolation/user-files.js';
import { UserQueues } from '../work-queues.js';
import type { JournalRecord } from '../store/types.js';
import type { OpenConversation } from './conversation.js';
import { checked } from './guards.js';

const RESULTS = 20;
/** More than are shown, since the policy may hide some. */
const CANDIDATES = 100;

const findParams = z.object({ query: z.string().max(256) });
const readParams = z.object({ path: z.string().min(1).max(4096) });

/** Shared by the gateways of a process, as the file system is. */
const index = new FileIndex();
const queues = new UserQueues();

export interface FileContext {
  readonly conversation: OpenConversation;
  readonly user: User;
  readonly settings: GatewaySettings;
}

const folderOf = ({ conversation, user }: FileContext): Promise<string> =>
  confine(user, conversation.metadata.cwd ?? '.');

/** The data folder holds every user's conversations, and may lie inside a workspace. */
const dataFolder = ({ dataDir }: GatewaySettings): Promise<string> =>
  realpath(dataDir).catch(() => dataDir);

/** The page may not see what the gateway's policy keeps the agent from reading. */
async function isDenied(
  { conversation, user }: FileContext,
  cwd: string,
  paths: string[],
): Promise<boolean> {
  const action = { source: 'agent', name: 'read', kind: 'read', paths } as const;
  const request = actionRequest({ id: conversation.id, cwd }, action);
  return (await decide(user.policy, request, cwd).catch(() => 'deny')) === 'deny';
}

export async function requireReadable(
  context: FileContext,
  cwd: string,
  paths: string[],
): Promise<void> {
  if (await isDenied(context, cwd, paths)) {
    throw fileNotShown('the gateway’s policy denies reading it', 'Ask the gateway’s operator.');
  }
}

export const findFiles = (params: Params, context: FileContext): Promise<FoundFiles> =>
  queues.add(context.user.id, () => find(params, context));

export const readFile = (params: Params, context: FileContext): Promise<{ text: string }> =>
  queues.add(context.user.id, () => read(params, context));

async function find(params: Params, context: FileContext): Promise<FoundFiles> {
  const { query } = checked(findParams, params);
  const cwd = await folderOf(context);
  const { user, settings } = context;
  const hidden = await dataFolder(settings);
  const workspace = { files: new UserFiles(settings, user), root: cwd, hidden };
  const key = JSON.stringify([hidden, user.id, cwd]);
  const { paths, partial } = await index.find(key, workspace, query, CANDIDATES);
  const files: FoundFiles['files'] = [];
  for (const name of paths) {
    const path = join(cwd, name);
    if (files.length === RESULTS) break;
    if (!(await isDenied(context, cwd, [path])))
      files.push({ name, uri: pathToFileURL(path).href });
  }
  return { files, partial };
}

async function wasNamed(
  conversation: OpenConversation,
  cwd: string,
  file: string,
): Promise<boolean> {
  const names = ({ params }: JournalRecord): boolean => {
    const { locations, content } = Object(params.update) as ToolCallUpdate;
    return [locations, content].flat().some((item) => {
      const { path } = Object(item) as { path?: unknown };
      return typeof path === 'string' && resolve(cwd, path) === file;
    });
  };
  for await (const record of conversation.records()) if (names(record)) return true;
  return false;
}

async function read(params: Params, context: FileContext): Promise<{ text: string }> {
  const { conversation, user, settings } = context;
  const cwd = await folderOf(context);
  const file = resolve(cwd, checked(readParams, params).path);
  const real = await confine(user, file);
  const data = (await dataFolder(settings)) + sep;
  if (real.startsWith(data) && !(cwd + sep).startsWith(data)) {
    throw fileNotShown('it belongs to the gateway', 'Choose a file of the workspace.');
  }
  await requireReadable(context, cwd, [file, real]);
  if (!settings.workspace && !(await wasNamed(conversation, cwd, file))) {
    throw fileNotShown(
      'no tool call of this conversation names it',
      'Set "workspace": true in the gateway’s config to show any file.',
    );
  }
  return { text: await readText(new UserFiles(settings, user), real) };
}
