import { createHmac, randomBytes, randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../transport/problem.js';
import type { Settings } from './config/settings.js';
import type { User } from './core.js';

const keyFile = z.object({ version: z.literal(1), key: z.string().min(32) });
const keys = new WeakMap<Settings, string>();

/** The key in `dataDir`, which is made if there is none. */
function loadKey({ dataDir, log }: Settings): string {
  const path = join(dataDir, 'user-key.json');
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

/**
 * The id by which a page knows its user. It is keyed, so a guess at the real id cannot be checked
 * against it. The key is not the token, which may be refreshed or made anew at each start.
 * A guest keeps theirs when their time is up, so that the page keeps what they have typed.
 */
export function opaqueUserId(settings: Settings, { id, guest }: User): string {
  const key = keys.get(settings) ?? loadKey(settings);
  keys.set(settings, key);
  return createHmac('sha256', key)
    .update(guest?.visitor ?? id)
    .digest('base64url')
    .slice(0, 22);
}
