import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { GUEST_TOKEN_PREFIX } from '../../transport/extensions.js';
import type { Guest } from '../core.js';
import type { RecordStore } from '../store/types.js';

const StoredKey = z.object({ version: z.literal(1), key: z.string().min(32) });
const TOKEN = /^([0-9a-f]{32})\.(\d{1,16})\.([\w-]{43})$/;

export const isGuestToken = (token: string): boolean => token.startsWith(GUEST_TOKEN_PREFIX);

/** Signs guests' identities, with a key that all gateways on one store share. */
export class GuestTokens {
  readonly #store: RecordStore;
  #key: Promise<string> | undefined;

  constructor(store: RecordStore) {
    this.#store = store;
  }

  async issue({ visitor, expiresAt }: Guest): Promise<string> {
    const claim = `${visitor}.${expiresAt}`;
    return `${GUEST_TOKEN_PREFIX}${claim}.${await this.digest(claim)}`;
  }

  /** The guest to whom the token was issued, even if it has expired. */
  async verify(token: string): Promise<Guest | undefined> {
    const [, visitor, time, signature] = TOKEN.exec(token.slice(GUEST_TOKEN_PREFIX.length)) ?? [];
    if (!visitor || !signature) return undefined;
    const expected = await this.digest(`${visitor}.${time}`);
    const isOurs = timingSafeEqual(Buffer.from(signature), Buffer.from(expected));
    return isOurs ? { visitor, expiresAt: Number(time) } : undefined;
  }

  async digest(text: string): Promise<string> {
    const key = await (this.#key ??= this.#loadKey().catch((error: unknown) => {
      this.#key = undefined;
      throw error;
    }));
    return createHmac('sha256', key).update(text).digest('base64url');
  }

  async #loadKey(): Promise<string> {
    const fresh = { version: 1, key: randomBytes(32).toString('hex') };
    let kept = fresh;
    await this.#store
      .documents('keys', '')
      .update('guests', (stored) => (kept = StoredKey.safeParse(stored).data ?? fresh));
    return kept.key;
  }
}
