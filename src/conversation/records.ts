import type { ContentBlock, PromptContext, QueuedPrompt } from '../session/state.js';
import type { SessionState } from '../session/state.js';
import type { ConversationOptions } from './types.js';

const VERSION = 1;
/** The user of an endpoint that does not tell users apart. */
export const ANYONE = '';

/** What brings a user back to their conversation. The first release's records have no `user`. */
export interface UserRecord {
  user?: string;
  connectionId?: string;
  /** The agent that the user picked, if not the default. */
  agent?: string;
  sessionId?: string;
  /** The composer's text. */
  draft?: string;
  /** Which conversation has a turn running on the gateway, so that the next page connects to follow it. */
  busy?: 'shown' | 'other';
  /** The last conversation with each agent, by the gateway's name for it. */
  sessions?: Record<string, string>;
  /** The checksum of the token with which it was written, before the user was known. */
  token?: string;
}

/** What belongs to one conversation, and the other end does not have. */
export interface SessionRecord {
  /** Only while the conversation is not on show. */
  draft?: string;
  files?: readonly { name?: string; content: ContentBlock }[];
  queue?: readonly QueuedPrompt[];
  context?: readonly PromptContext[];
  answers?: SessionState['answers'];
  modeId?: string;
  options?: Record<string, string | boolean>;
  /** Files were left out, because the storage had no room for them. */
  incomplete?: boolean;
}

/** 32 bits tell two tokens apart, and do not reveal either. */
function checksum(token: unknown): string {
  if (typeof token !== 'string' || !token) return '';
  let sum = 0;
  for (const character of token) sum = (Math.imul(sum, 31) + character.charCodeAt(0)) | 0;
  return String(sum);
}

/**
 * The stored records of one store, under a key of source and user. Only the endpoint can say who
 * the user is; until it has, the last user's record is opened only for the same token.
 * What the storage refuses is kept in memory.
 */
export class Records {
  /** Undefined while the user is unknown. */
  user?: string;
  current: UserRecord = {};
  /** False once another store may hold the key. */
  writable = false;
  #key = '';
  readonly #options: () => ConversationOptions;
  readonly #unstored = new Map<string, object | undefined>();

  constructor(options: () => ConversationOptions) {
    this.#options = options;
  }

  /** A record of version 0.1, which names no user. It is adopted once the gateway opens its conversation. */
  get unclaimed(): UserRecord | undefined {
    const record = this.#readUser(ANYONE);
    const free = record.sessionId && record.user === undefined && !this.current.sessionId;
    return free && this.user !== ANYONE ? record : undefined;
  }

  /** Opens the record under `key` of the user who is presumed to be there. */
  open(key: string): void {
    this.#key = key;
    const token = checksum(this.#options().token);
    const last = this.#readUser('last');
    const anyone = this.#readUser(ANYONE);
    if (!last.user) this.user = anyone.user;
    else this.user = token && token === last.token ? last.user : undefined;
    if (this.user !== undefined) return void (this.current = this.#readUser(this.user));

    const { agent, connectionId, busy } = last.user ? this.#readUser(last.user) : anyone;
    const typed = this.#readUser('unknown');
    const ownerless = anyone.sessionId ? undefined : anyone.draft;
    this.current = {
      agent,
      connectionId,
      busy,
      draft: typed.token === token ? typed.draft : ownerless,
    };
  }

  /** Keeps the open record, under another key. */
  move(key: string): void {
    this.#key = key;
    this.save({});
  }

  /** The endpoint has said who the user is, or with undefined that it does not know the token. */
  identify(user: string | undefined): void {
    if (user === undefined) {
      this.user = undefined;
      this.current = {};
      return;
    }
    if (user) this.#write('last', { user, token: checksum(this.#options().token) });
    if (user === this.user) return;
    if (this.user === undefined) {
      this.#write('unknown', undefined);
      if (!this.#readUser(ANYONE).sessionId) this.#write(ANYONE, undefined);
    }
    this.user = user;
    this.current = this.#readUser(user);
  }

  save(changes: UserRecord): void {
    const { user } = this;
    this.current = { ...this.current, ...changes };
    const { draft } = this.current;
    if (user !== undefined) this.#write(user, { ...this.current, user });
    else
      this.#write('unknown', draft ? { draft, token: checksum(this.#options().token) } : undefined);
  }

  removeUnclaimed(): void {
    this.#write(ANYONE, undefined);
  }

  /** With an empty id, what was typed in a conversation that had no prompt. */
  session(id: string): SessionRecord {
    return this.#read(`${this.user}:${id}`);
  }

  /** If the storage refuses the record, it gets the result of `shrink`. */
  saveSession(id: string, changes: SessionRecord, shrink?: (whole: SessionRecord) => object): void {
    const name = `${this.user}:${id}`;
    const fields = Object.entries({ ...this.session(id), ...changes }).filter(
      ([, value]) => value && (value as unknown[]).length !== 0,
    );
    const record = fields.length > 0 ? Object.fromEntries(fields) : undefined;
    if (!this.#write(name, record) && record && shrink) this.#store(name, shrink(record));
  }

  removeSession(id: string): void {
    this.#write(`${this.user}:${id}`, undefined);
  }

  #readUser(name: string): UserRecord {
    const record = this.#read<UserRecord>(name);
    const valid = Object.entries(record).every(
      ([field, value]) => field === 'sessions' || value === undefined || typeof value === 'string',
    );
    return valid ? record : {};
  }

  #keyOf(name: string): string {
    return name ? `${this.#key}:${name}` : this.#key;
  }

  #read<Value extends object>(name: string): Partial<Value> {
    const key = this.#keyOf(name);
    if (this.#unstored.has(key)) return this.#unstored.get(key) ?? {};
    try {
      const { version, ...fields } = JSON.parse(this.#options().storage?.getItem(key) ?? '{}');
      return version === VERSION ? fields : {};
    } catch {
      return {};
    }
  }

  #write(name: string, record: object | undefined): boolean {
    if (!this.writable) return true;
    const stored = this.#store(name, record);
    if (stored) this.#unstored.delete(this.#keyOf(name));
    else this.#unstored.set(this.#keyOf(name), record);
    return stored;
  }

  #store(name: string, record: object | undefined): boolean {
    const { storage } = this.#options();
    try {
      if (!record) storage?.removeItem(this.#keyOf(name));
      else storage?.setItem(this.#keyOf(name), JSON.stringify({ version: VERSION, ...record }));
      return Boolean(storage);
    } catch {
      return false;
    }
  }
}
