import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import { z } from 'zod';
import { Authorization, mayUseOAuth } from '../../mcp/oauth/authorization.js';
import type { SignInRecord, SignInStore } from '../../mcp/oauth/authorization.js';
import { signInExpired, signInFailed } from '../../mcp/oauth/problems.js';
import { CALLBACK_PATH, type SignInAnswer } from '../../mcp/oauth/types.js';
import { asJson, INVALID_PARAMS, RpcError } from '../../mcp/protocol.js';
import type { HttpServer } from '../../mcp/types.js';
import type { GatewaySettings } from '../config/settings.js';
import type { ServerSignIn } from '../mcp-types.js';
import { problem } from '../http/problems.js';
import { Quota } from '../quota.js';
import type { RecordStore } from '../store/types.js';
import { Cipher } from './cipher.js';

const COLLECTION = 'mcp-sign-ins';
const STATE_CONTEXT = 'state';
/** For one server of one connection. Each may register a client with the authorization server. */
const BEGINS_PER_MINUTE = 10;

/** A page cannot `finish`: only the callback route takes a code. */
const commandSchema = z.union([
  z.object({ action: z.enum(['status', 'dismiss', 'sign-out']) }),
  z.object({ action: z.literal('begin'), redirectUri: z.url({ protocol: /^https?$/ }).max(500) }),
]);

/** The sign-in that an OAuth `state` belongs to. */
export interface PendingSignIn {
  readonly server: string;
  readonly authorization: Authorization;
}

const instances = new WeakMap<RecordStore, SignIns>();

/** A gateway has one, so that it loads its key once. */
export function signInsOf({
  settings,
  store,
}: {
  settings: GatewaySettings;
  store: RecordStore;
}): SignIns {
  if (!instances.has(store)) instances.set(store, new SignIns(settings, store));
  return instances.get(store)!;
}

/** Every user's sign-ins to the configured MCP servers, encrypted in the store. */
export class SignIns {
  readonly #settings: GatewaySettings;
  readonly #store: RecordStore;
  #cipher: Promise<Cipher> | undefined;

  constructor(settings: GatewaySettings, store: RecordStore) {
    this.#settings = settings;
    this.#store = store;
  }

  /** Undefined for a server that is not to use OAuth. */
  for(user: string, name: string, config: HttpServer): ServerSignIn | undefined {
    if (!mayUseOAuth(config)) return undefined;
    const authorization = this.#authorization(user, name, config);
    const begins = new Quota(BEGINS_PER_MINUTE);
    // It names the user and the server, so the popup may return to any gateway.
    const state = async (): Promise<string> =>
      (await this.#loadCipher()).encrypt([user, name], STATE_CONTEXT);

    const command = async (params: unknown): Promise<SignInAnswer> => {
      const { data } = commandSchema.safeParse(params);
      if (!data) throw new RpcError(INVALID_PARAMS, 'This is not a sign-in command.');
      if (data.action === 'begin') {
        this.#checkRedirect(name, config, data.redirectUri);
        if (!begins.take()) {
          const message = `The limit of ${BEGINS_PER_MINUTE} sign-ins a minute has been reached.`;
          throw problem('too-many-requests', message, 'Wait a minute, and try again.');
        }
      }
      const answer = await authorization.run(data, state);
      if (data.action === 'sign-out') this.#logFor(user, name).info('signed out of MCP server');
      // The popup must pass the start route, which is why the page gets that in place of the URL.
      const callback = answer.url && new URL(answer.url).searchParams.get('redirect_uri');
      const url = callback ? new URL(`start?state=${answer.state}`, callback).href : undefined;
      return { ...answer, url };
    };
    return { authorization, command };
  }

  /** Rejects with `sign-in-expired` unless a gateway with this key has made `state`. */
  async find(state: string): Promise<PendingSignIn> {
    const owner = (await this.#loadCipher()).decrypt(state, STATE_CONTEXT);
    const [user, server] = (owner ?? []) as string[];
    const record = user && server ? await this.#record(user, server).get() : undefined;
    if (!record) throw signInExpired();
    // The user's config comes from `authenticate`, and the popup has no token to give it.
    return { server: server!, authorization: this.#authorization(user!, server!, record) };
  }

  #authorization(user: string, name: string, { url, oauth }: HttpServer): Authorization {
    const server = { name, url, oauth: oauth || undefined };
    const warn = (warning: string): void =>
      this.#logFor(user, name).warn({ warning }, 'MCP sign-in not revoked');
    return new Authorization(server, this.#record(user, name), warn);
  }

  #record(user: string, server: string): SignInStore {
    const documents = this.#store.documents(COLLECTION, user);
    const context = JSON.stringify([user, server]);
    const decrypt = (cipher: Cipher, stored: unknown): SignInRecord | undefined =>
      cipher.decrypt(String(asJson(stored).data), context) as SignInRecord | undefined;
    return {
      get: async () => {
        const stored = await documents.get(server);
        return stored === undefined ? undefined : decrypt(await this.#loadCipher(), stored);
      },
      update: async (change) => {
        const cipher = await this.#loadCipher();
        await documents.update(server, (stored) => {
          const record = decrypt(cipher, stored);
          if (stored !== undefined && !record) {
            const remedy = 'Give every gateway the same "encryptionKey".';
            this.#logFor(user, server).warn({ remedy }, 'MCP sign-in not readable, and replaced');
          }
          return { version: 1, data: cipher.encrypt(change(record), context) };
        });
      },
    };
  }

  /** The page says where it reaches the gateway, but cannot send a code to a host of its choice. */
  #checkRedirect(name: string, { oauth }: HttpServer, given: string): void {
    const configured = oauth ? oauth.redirectUri : undefined;
    const { hosts, host, origins } = this.#settings;
    const { hostname, pathname, search, hash } = new URL(configured ?? given);
    const known = [...hosts, host, ...origins.map((origin) => new URL(origin).hostname)];
    const loopback = /^((.+\.)?localhost|127\.0\.0\.1|\[::1\])$/.test(hostname);
    if (!pathname.endsWith(CALLBACK_PATH) || search || hash) {
      const remedy = `Make the server’s \`oauth.redirectUri\` the address of its ${CALLBACK_PATH}.`;
      throw signInFailed(name, 'the redirect URI is not the gateway’s', remedy);
    }
    if (configured || loopback || known.includes(hostname)) return;
    throw signInFailed(
      name,
      `the gateway does not know ${hostname} as its own address`,
      'Add that to "hosts" in its config, or set the server’s `oauth.redirectUri`.',
    );
  }

  #loadCipher(): Promise<Cipher> {
    return (this.#cipher ??= this.#secret().then(
      (secret) => new Cipher(secret),
      (error: unknown) => {
        this.#cipher = undefined;
        throw error;
      },
    ));
  }

  async #secret(): Promise<string> {
    const { encryptionKey, log } = this.#settings;
    if (encryptionKey) return encryptionKey;
    let key = randomBytes(32).toString('hex');
    await this.#store.documents('keys', '').update(COLLECTION, (stored) => {
      const kept = asJson(stored).key;
      if (typeof kept === 'string') key = kept;
      return { version: 1, key };
    });
    const remedy = 'Set "encryptionKey", so that a copy of the store does not reveal them.';
    log.warn({ remedy }, 'the key of the MCP sign-ins is kept in the same store as they are');
    return key;
  }

  #logFor(user: string, server: string): Logger {
    return this.#settings.log.child({ user, server });
  }
}
