import { createHmac, randomBytes, randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../transport/problem.js';
import type { GatewaySettings } from './config/settings.js';
import type { User } from './core.js';
import { parseJson, readText } from './store/files/disk.js';
import type { RecordStore } from './store/types.js';

const keyFile = z.object({ version: z.literal(1), key: z.string().min(32) });
export const USER_KEY = 'user-key';
const FILE = 'user-key.json';
const keys = new WeakMap<GatewaySettings, string>();

/** The key in `dataDir`, which is made if there is none. */
function loadKey({ dataDir, log }: GatewaySettings): string {
  const path = join(dataDir, FILE);
  const key = randomBytes(32).toString('hex');
  try {
    if (!existsSync(path)) {
      const draft = `${path}.${randomUUID()}`;
      mkdirSync(dataDir, { recursive: true, mode: 0o700 });
      writeFileSync(draft, JSON.stringify({ version: 1, key }), { mode: 0o600, flush: true });
      try {
        // Unlike a rename, a link fails if another gateway has just made the file.
        linkSync(draft, path);
      } catch (error) {
        if (!existsSync(path)) throw error;
      } finally {
        rmSync(draft);
      }
    }
    return keyFile.parse(JSON.parse(readFileSync(path, 'utf8'))).key;
  } catch (error) {
    const remedy = 'Check the permissions of "dataDir", or delete the file if it is damaged.';
    log.warn(
      { path, cause: messageOf(error), remedy },
      'no stored user key: after a restart, pages take each user for a new one',
    );
    return key;
  }
}

/** The key in `dataDir`, if there is a readable one. */
export function readUserKey(dataDir: string): string | undefined {
  return keyFile.safeParse(parseJson(readText(join(dataDir, FILE)) ?? '')).data?.key;
}

/** Resolves with the key `id` that all gateways on a store share. The first to ask sets it. */
export async function sharedKey(
  store: RecordStore,
  id: string,
  key = randomBytes(32).toString('hex'),
): Promise<string> {
  const documents = store.documents('keys', '');
  await documents.update(id, (stored) => keyFile.safeParse(stored).data ?? { version: 1, key });
  return keyFile.parse(await documents.get(id)).key;
}

/** Makes this gateway give users the same ids as the others on its store. */
export async function shareUserKey(settings: GatewaySettings, store: RecordStore): Promise<void> {
  keys.set(settings, await sharedKey(store, USER_KEY, readUserKey(settings.dataDir)));
}

/**
 * The id by which a page knows its user. It is keyed, so a guess at the real id cannot be checked
 * against it. The key is not the token, which may be refreshed or made anew at each start.
 * A guest keeps theirs when their time is up, so that the page keeps what they have typed.
 */
export function opaqueUserId(settings: GatewaySettings, { id, guest }: User): string {
  const key = keys.get(settings) ?? loadKey(settings);
  keys.set(settings, key);
  return createHmac('sha256', key)
    .update(guest?.visitor ?? id)
    .digest('base64url')
    .slice(0, 22);
}
