// The steps of OAuth, on the SDK's `auth`. They keep nothing: what a later step needs is returned,
// so that it can run in another process.
import { auth, discoverOAuthServerInfo, OAuthError } from '@modelcontextprotocol/client';
import {
  selectClientAuthMethod,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import type * as sdk from '@modelcontextprotocol/client';
import { limitBody } from '../upstream/limit-body.js';
import { outage, signInFailed } from './problems.js';
import type { OAuthOptions } from './types.js';

export const REQUEST_MS = 15_000;
const MAX_BODY_BYTES = 256 * 1024;

export interface OAuthServer {
  readonly name: string;
  readonly url: string;
  readonly oauth?: OAuthOptions;
}

/** What a server's `WWW-Authenticate` header asks for. */
export interface Challenge {
  scope?: string;
  resourceMetadataUrl?: string;
}

/** What passes from one step to the next. */
export interface Credentials {
  redirectUri: string;
  discovery: sdk.OAuthDiscoveryState;
  /** The scopes that were asked for. */
  scope?: string;
  client?: sdk.StoredOAuthClientInformation;
  tokens?: sdk.StoredOAuthTokens;
  state?: string;
  verifier?: string;
  authorizationUrl?: string;
}

/** Sends none of the server's own `headers`, which are not meant for another host. */
function fetchFor({ name, url }: OAuthServer): sdk.FetchLike {
  return async (to, init) => {
    checkUrl(name, url, to);
    const signal = AbortSignal.timeout(REQUEST_MS);
    const response = await fetch(to, { ...init, signal }).catch((error: unknown) => {
      throw signal.aborted ? outage(name) : error;
    });
    return limitBody(response, MAX_BODY_BYTES, (limit) =>
      signInFailed(name, `an answer is over the limit of ${limit}`),
    );
  };
}

/** An https server may name only https URLs, which keeps it from steering requests to a private network. */
function checkUrl(name: string, serverUrl: string, to: string | URL): void {
  if (['https:', new URL(serverUrl).protocol].includes(new URL(to).protocol)) return;
  const remedy = 'Report it to whoever runs the server.';
  throw signInFailed(name, 'it names a URL that is not https', remedy);
}

export async function discover(
  server: OAuthServer,
  { resourceMetadataUrl }: Challenge,
): Promise<sdk.OAuthDiscoveryState> {
  const found = await discoverOAuthServerInfo(server.url, {
    resourceMetadataUrl: resourceMetadataUrl ? new URL(resourceMetadataUrl) : undefined,
    fetchFn: fetchFor(server),
  });
  return { ...found, resourceMetadataUrl };
}

/** Resolves with a copy of `given`, as `auth` has left it. */
async function run(
  server: OAuthServer,
  given: Credentials,
  options: Partial<Parameters<typeof auth>[1]>,
): Promise<Credentials> {
  const held = { ...given };
  const { clientId, clientSecret, clientMetadataUrl } = server.oauth ?? {};
  const provider: sdk.OAuthClientProvider = {
    redirectUrl: held.redirectUri,
    clientMetadataUrl,
    clientMetadata: {
      client_name: 'acp-elements',
      redirect_uris: [held.redirectUri],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
    },
    // Its warnings quote the authorization server.
    sdkLogger: {},
    // The stored issuer keeps the configured secret from a server that has taken its place.
    clientInformation: () =>
      clientId
        ? { client_id: clientId, client_secret: clientSecret, issuer: held.client?.issuer }
        : held.client,
    saveClientInformation: (client) => void (held.client = client),
    tokens: () => held.tokens,
    saveTokens: (tokens) => void (held.tokens = tokens),
    discoveryState: () => held.discovery,
    saveDiscoveryState: (discovery) => void (held.discovery = discovery),
    state: () => held.state ?? '',
    codeVerifier: () => held.verifier ?? '',
    saveCodeVerifier: (verifier) => void (held.verifier = verifier),
    redirectToAuthorization: (url) => void (held.authorizationUrl = url.href),
  };
  const defaults = { serverUrl: server.url, scope: held.scope, fetchFn: fetchFor(server) };
  await auth(provider, { ...defaults, ...options });
  return held;
}

/** Registers the client if need be, and makes the `authorizationUrl`. */
export async function authorize(server: OAuthServer, given: Credentials): Promise<Credentials> {
  const started = await run(server, given, {});
  checkUrl(server.name, server.url, started.authorizationUrl!);
  const scope = new URL(started.authorizationUrl!).searchParams.get('scope') ?? undefined;
  return { ...started, scope };
}

/** Trades the code in a callback's query for `tokens`. */
export async function exchange(
  server: OAuthServer,
  pending: Credentials,
  query: URLSearchParams,
): Promise<Credentials> {
  const [authorizationCode, iss] = [query.get('code'), query.get('iss') ?? undefined];
  if (!authorizationCode) {
    const metadata = pending.discovery.authorizationServerMetadata;
    const issParameterSupported = metadata?.authorization_response_iss_parameter_supported === true;
    const expectedIssuer = metadata?.issuer;
    validateAuthorizationResponseIssuer({ iss, expectedIssuer, issParameterSupported });
    throw new OAuthError(query.get('error') ?? 'server_error', 'No code');
  }
  const { redirectUri, discovery, scope, client, tokens } = await run(server, pending, {
    authorizationCode,
    iss,
  });
  return { redirectUri, discovery, scope, client, tokens };
}

/** Resolves with nothing if the refresh token is refused, and rejects if there is no verdict on it. */
export async function refresh(
  server: OAuthServer,
  grant: Credentials,
): Promise<sdk.StoredOAuthTokens | undefined> {
  const send = fetchFor(server);
  let down = false;
  const fetchFn: sdk.FetchLike = async (to, init) => {
    down = true;
    const response = await send(to, init);
    down = response.status === 429 || response.status >= 500;
    return response;
  };
  const { tokens } = await run(server, grant, { fetchFn }).catch(() => grant);
  if (tokens !== grant.tokens) return tokens;
  if (down) throw outage(server.name);
  return undefined;
}

/** RFC 7009, which the SDK does not have. A server that offers no revocation is left alone. */
export async function revoke(server: OAuthServer, grant: Credentials): Promise<void> {
  const { revocation_endpoint: endpoint } = (grant.discovery.authorizationServerMetadata ?? {}) as {
    revocation_endpoint?: string;
  };
  if (!endpoint || !grant.client || !grant.tokens) return;
  const { client_id, client_secret } = grant.client;
  const methods =
    grant.discovery.authorizationServerMetadata?.token_endpoint_auth_methods_supported;
  const method = selectClientAuthMethod(grant.client, methods ?? []);
  const basic = method === 'client_secret_basic';
  const headers = basic
    ? { Authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` }
    : undefined;
  for (const token_type_hint of ['refresh_token', 'access_token'] as const) {
    const token = grant.tokens[token_type_hint];
    if (!token) continue;
    const body = new URLSearchParams({ token, token_type_hint, ...(!basic && { client_id }) });
    if (method === 'client_secret_post') body.set('client_secret', client_secret ?? '');
    const response = await fetchFor(server)(endpoint, {
      method: 'POST',
      headers,
      body,
      redirect: 'error',
    });
    await response.body?.cancel();
    if (!response.ok) throw new OAuthError('server_error', 'Not revoked');
  }
}
