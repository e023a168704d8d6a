import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { isIP } from 'node:net';
import { toProblem } from '../../transport/problem.js';
import { toUser } from '../config/settings.js';
import type { GatewaySettings } from '../config/settings.js';
import type { GatewayUser } from '../config/types.js';
import type { User } from '../core.js';
import type { Guests } from '../guests/guests.js';
import { isGuestToken } from '../guests/tokens.js';
import { badToken, hostNotAllowed, originNotAllowed } from '../problems.js';
import { Quota } from '../quota.js';
import { problem } from './problems.js';
import { LOG_LINES_PER_MINUTE } from './refusal-log.js';
import { tokenOf } from './token.js';

/** The user of a gateway that has one token. */
const OWNER: GatewayUser = { id: 'owner' };

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

const hostOf = ({ headers }: IncomingMessage): string =>
  String(headers.host ?? headers[':authority'] ?? '');

/** Checks the Origin, the Host and the token of a request, and finds its user. */
export class Authenticator {
  readonly #settings: GatewaySettings;
  readonly #guests: Guests | undefined;
  readonly #hosts: Set<string | undefined>;
  readonly #logQuota = new Quota(LOG_LINES_PER_MINUTE);

  constructor(settings: GatewaySettings, guests?: Guests) {
    const { hosts, host, origins } = settings;
    this.#settings = settings;
    this.#guests = guests;
    this.#hosts = new Set([...hosts, host, ...origins.map((origin) => new URL(origin).hostname)]);
  }

  /** The origin comes first, so that a page that is not allowed cannot try tokens. */
  async admit(request: IncomingMessage): Promise<User> {
    const { origin } = request.headers;
    if (origin !== undefined && !this.#allows(origin, request)) throw originNotAllowed(origin);
    this.checkHost(request);
    const token = tokenOf(request);
    const guests = token === undefined || isGuestToken(token) ? this.#guests : undefined;
    // A visitor who has signed in by cookie may still hold a guest's token.
    const user = await this.#identify(request, guests ? undefined : token);
    if (!user) {
      const fromPage = origin !== undefined || request.headers['sec-fetch-site'] === 'same-origin';
      const guest = await guests?.identify(request, token, fromPage);
      if (guest) return guest;
      throw badToken(token !== undefined);
    }
    try {
      return toUser(user, this.#settings);
    } catch (error) {
      const { message } = toProblem(error, 'bad-user', '');
      throw problem(
        'bad-user',
        message,
        'Have it return { id: "a string" }, or nothing to refuse.',
      );
    }
  }

  /** Throws unless the request has the config's own token, which no user or guest is given. */
  checkOperator(request: IncomingMessage): void {
    const [given, { operatorToken }] = [tokenOf(request), this.#settings];
    if (given && operatorToken && timingSafeEqual(digest(given), digest(operatorToken))) return;
    throw problem(
      'bad-token',
      'This route needs the operator’s token.',
      'Send the "token" of the gateway’s config as a bearer token. With "authenticate", add one.',
    );
  }

  /** Stops DNS rebinding, which needs a name whose address the attacker controls. */
  checkHost(request: IncomingMessage): void {
    const host = hostOf(request);
    const name = URL.parse(`http://${host}`)?.hostname ?? '';
    const fixed = /(^|\.)localhost$/.test(name) || isIP(name.replace(/^\[|\]$/g, '')) !== 0;
    if (!fixed && !this.#hosts.has(name)) throw hostNotAllowed(host);
  }

  /**
   * Sets the CORS headers, and returns true if it has answered a preflight. Any page may read why
   * it is refused, but only an allowed one may send cookies.
   */
  cors(request: IncomingMessage, response: ServerResponse): boolean {
    const { origin, 'access-control-request-headers': headers } = request.headers;
    const allowed = origin !== undefined && this.#allows(origin, request);
    response.setHeader('Vary', 'Origin');
    response.setHeader('Access-Control-Allow-Origin', allowed ? origin : '*');
    if (allowed) response.setHeader('Access-Control-Allow-Credentials', 'true');
    if (request.method !== 'OPTIONS') return false;
    response.writeHead(204, {
      'Access-Control-Allow-Methods': allowed ? 'GET, POST, PUT, PATCH, DELETE' : 'GET',
      'Access-Control-Allow-Headers': headers ?? 'Authorization',
      'Access-Control-Max-Age': 600,
    });
    response.end();
    return true;
  }

  #allows(origin: string, request: IncomingMessage): boolean {
    if (this.#settings.origins.includes(origin)) return true;
    const secure =
      'encrypted' in request.socket || request.headers['x-forwarded-proto'] === 'https';
    // A proxy may end TLS without saying so, so the https origin of this host is always ours.
    const schemes = secure ? ['https'] : ['https', 'http'];
    return schemes.some((scheme) => URL.parse(`${scheme}://${hostOf(request)}`)?.origin === origin);
  }

  async #identify(
    request: IncomingMessage,
    given?: string,
  ): Promise<GatewayUser | null | undefined> {
    const { authenticate, token = '', log } = this.#settings;
    if (!authenticate) return given && timingSafeEqual(digest(given), digest(token)) ? OWNER : null;
    try {
      return await authenticate(request, given);
    } catch (error) {
      // Its message may quote the token.
      const name = error instanceof Error ? error.name : typeof error;
      if (this.#logQuota.take()) log.warn({ error: name }, 'authenticate threw');
      return null;
    }
  }
}
