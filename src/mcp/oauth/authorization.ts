import { computeScopeUnion, extractWWWAuthenticateParams } from '@modelcontextprotocol/client';
import { isStrictScopeSuperset } from '@modelcontextprotocol/client';
import { randomId } from '../../transport/id.js';
import type { Problem } from '../../transport/problem.js';
import { delay } from '../protocol.js';
import type { HttpServer } from '../types.js';
import * as flow from './flow.js';
import type { Challenge, Credentials, OAuthServer } from './flow.js';
import { explainSignIn, signInExpired, signInRequired } from './problems.js';
import { SIGN_IN_MS, type SignInAnswer, type SignInCommand, type SignInStatus } from './types.js';

const VERSION = 1;
/** How long a refresh that has begun keeps others from starting theirs. */
const REFRESH_MS = flow.REQUEST_MS + 5000;
const POLL_MS = 100;

/** One user's sign-in to one server, as it is stored. */
export interface SignInRecord {
  version: typeof VERSION;
  /** The server's. A record is void once its name stands for another URL. */
  url: string;
  challenge: Challenge;
  required?: boolean;
  grant?: Credentials & { id: string; refreshingUntil?: number };
  pending?: Credentials & { expiresAt: number };
  problem?: Problem;
}

/** Holds one record, which several processes may share. */
export interface SignInStore {
  get(): Promise<SignInRecord | undefined>;
  /** Atomic. */
  update(change: (record: SignInRecord | undefined) => SignInRecord): Promise<void>;
}

/** A server with a token in its `headers` uses OAuth only if it has `oauth` too. */
export function mayUseOAuth({ headers = {}, oauth }: HttpServer): boolean {
  if (oauth !== undefined) return oauth !== false;
  return !Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
}

function challengeOf(response: Response): Challenge & { error?: string } {
  const { scope, resourceMetadataUrl, error } = extractWWWAuthenticateParams(response);
  return { scope, resourceMetadataUrl: resourceMetadataUrl?.href, error };
}

/** One user's OAuth with one server. All of its state is in the store. */
export class Authorization {
  readonly #server: OAuthServer;
  readonly #store: SignInStore;
  readonly #warn: (message: string) => void;
  /** False for a server that has never asked for a sign-in, whose requests skip the store. */
  #inUse = true;

  constructor(server: OAuthServer, store: SignInStore, warn: (message: string) => void) {
    this.#server = server;
    this.#store = store;
    this.#warn = warn;
  }

  async token(): Promise<string | undefined> {
    return this.#inUse ? (await this.#read())?.grant?.tokens?.access_token : undefined;
  }

  /** After a 401 for the token `refused`. Resolves if the request should be sent again. */
  async unauthorized(response: Response, refused: string | undefined): Promise<void> {
    const challenge = challengeOf(response);
    if (await this.#explained(this.#refresh(refused, challenge))) return;
    const known = this.#server.oauth || challenge.resourceMetadataUrl || (await this.#read());
    if (!known) {
      const found = await flow.discover(this.#server, challenge).catch(() => undefined);
      if (!found?.resourceMetadata && !found?.authorizationServerMetadata) return;
    }
    await this.#require(challenge);
  }

  /** After a 403. Rejects if the user could allow what is missing. */
  async forbidden(response: Response): Promise<void> {
    const { error, ...challenge } = challengeOf(response);
    if (error !== 'insufficient_scope') return;
    const { grant } = (await this.#read()) ?? {};
    const granted = grant?.tokens?.scope ?? grant?.scope;
    if (!grant || isStrictScopeSuperset(challenge.scope, granted)) await this.#require(challenge);
  }

  /** `state` makes the OAuth parameter of that name, for `begin`. */
  async run(command: SignInCommand, state: () => string | Promise<string>): Promise<SignInAnswer> {
    if (!(await this.#read())) return {};
    let begun: Credentials | undefined;
    if (command.action === 'begin') {
      begun = await this.#explained(this.#begin(command.redirectUri, await state()));
    } else if (command.action === 'finish') await this.finish(new URLSearchParams(command.query));
    else if (command.action === 'sign-out') await this.#signOut();
    else if (command.action === 'dismiss') {
      await this.#change(() => ({ required: false, problem: undefined }));
    }
    return { status: await this.#status(), url: begun?.authorizationUrl, state: begun?.state };
  }

  /** The authorization URL of the sign-in that has this `state`. */
  async pendingUrl(state: string): Promise<string> {
    const { pending } = (await this.#read()) ?? {};
    if (pending?.state !== state || pending.expiresAt < Date.now()) throw signInExpired();
    return pending.authorizationUrl!;
  }

  /** Takes the query of a callback. Each `state` works once. */
  async finish(query: URLSearchParams): Promise<void> {
    const state = query.get('state');
    let taken: SignInRecord['pending'];
    await this.#change(({ pending }) => {
      taken = pending?.state === state && pending.expiresAt > Date.now() ? pending : undefined;
      // It stays pending during the exchange, or a page would stop looking for the outcome.
      return taken ? { pending: { ...taken, state: undefined } } : {};
    });
    if (!taken) throw signInExpired();
    const { verifier } = taken;
    const end = (outcome: Partial<SignInRecord>): Promise<void> =>
      this.#change(({ pending }) =>
        pending?.verifier === verifier ? { ...outcome, pending: undefined } : {},
      );
    try {
      const grant = await flow.exchange(this.#server, taken, query);
      await end({ grant: { ...grant, id: randomId() }, required: false });
    } catch (error) {
      const failure = explainSignIn(this.#server.name, error);
      await end({ problem: failure.problem });
      throw failure;
    }
  }

  async #status(): Promise<SignInStatus> {
    const { grant, required = false, pending, problem } = (await this.#read()) ?? {};
    const open = pending !== undefined && pending.expiresAt > Date.now();
    return { grantId: grant?.id, required, pending: open, problem };
  }

  async #begin(callback: string, state: string): Promise<Credentials> {
    const { grant, challenge = {} } = (await this.#read()) ?? {};
    const { redirectUri = callback, scope: configured } = this.#server.oauth ?? {};
    const begun = await flow.authorize(this.#server, {
      redirectUri,
      state,
      discovery: await flow.discover(this.#server, challenge),
      scope: computeScopeUnion(configured, grant?.tokens?.scope ?? grant?.scope, challenge.scope),
      // Without a live grant it registers anew: a server that has forgotten a client says so
      // only to the user, in the popup.
      client: grant?.redirectUri === redirectUri ? grant.client : undefined,
    });
    const pending = { ...begun, expiresAt: Date.now() + SIGN_IN_MS };
    await this.#change(() => ({ pending, problem: undefined }));
    return begun;
  }

  async #signOut(): Promise<void> {
    let ended: Credentials | undefined;
    await this.#change(({ grant }) => {
      ended = grant;
      return { grant: undefined, pending: undefined, problem: undefined, required: false };
    });
    if (!ended) return;
    await flow.revoke(this.#server, ended).catch(() => {
      this.#warn('Its tokens are deleted, but its authorization server has not revoked them.');
    });
  }

  /**
   * Returns whether there is now a token other than `refused`. A refresh token may work only once,
   * so of all the requests and gateways that need a refresh, one makes it and the others wait.
   */
  async #refresh(refused: string | undefined, challenge: Challenge): Promise<boolean> {
    for (; ; await delay(POLL_MS)) {
      const { grant } = (await this.#read()) ?? {};
      if (!grant) return false;
      if (grant.tokens?.access_token !== refused) return true;
      let claimed = false;
      await this.#change(({ grant: now }) => {
        if (!now || now.tokens?.access_token !== refused) return {};
        claimed = (now.refreshingUntil ?? 0) < Date.now();
        return claimed ? { grant: { ...now, refreshingUntil: Date.now() + REFRESH_MS } } : {};
      });
      if (!claimed) continue;
      let { tokens } = grant;
      try {
        // The server may have moved to another issuer, which must not get this one's tokens.
        const moved = await this.#hasMoved(grant, challenge);
        tokens =
          tokens?.refresh_token && !moved ? await flow.refresh(this.#server, grant) : undefined;
        return tokens !== undefined;
      } finally {
        const next = tokens && { ...grant, tokens, refreshingUntil: undefined };
        await this.#change((record) => (record.grant?.id === grant.id ? { grant: next } : {}));
      }
    }
  }

  async #hasMoved({ discovery }: Credentials, challenge: Challenge): Promise<boolean> {
    const { resourceMetadataUrl = discovery.resourceMetadataUrl } = challenge;
    const now = await flow.discover(this.#server, { resourceMetadataUrl });
    return (
      !!now.resourceMetadata && now.authorizationServerUrl !== discovery.authorizationServerUrl
    );
  }

  async #require({ scope, resourceMetadataUrl }: Challenge): Promise<never> {
    await this.#change(({ challenge, required }) => ({
      required: true,
      challenge: {
        // Calls that wait together may each need their own scope.
        scope: computeScopeUnion(required ? challenge.scope : undefined, scope),
        resourceMetadataUrl: resourceMetadataUrl ?? challenge.resourceMetadataUrl,
      },
    }));
    throw signInRequired(this.#server.name);
  }

  #explained<Result>(step: Promise<Result>): Promise<Result> {
    return step.catch((error: unknown) => Promise.reject(explainSignIn(this.#server.name, error)));
  }

  #own(record: SignInRecord | undefined): SignInRecord | undefined {
    return record?.version === VERSION && record.url === this.#server.url ? record : undefined;
  }

  async #read(): Promise<SignInRecord | undefined> {
    const record = this.#own(await this.#store.get());
    this.#inUse = record !== undefined;
    return record;
  }

  async #change(change: (record: SignInRecord) => Partial<SignInRecord>): Promise<void> {
    await this.#store.update((stored) => {
      const record = this.#own(stored) ?? {
        version: VERSION,
        url: this.#server.url,
        challenge: {},
      };
      return { ...record, ...change(record) };
    });
    this.#inUse = true;
  }
}
