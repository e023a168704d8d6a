import { CALLBACK_PATH, POPUP_MESSAGE, SIGN_IN_MS } from '../mcp/oauth/types.js';
import type { Sidecar } from '../mcp/types.js';
import type { Client } from '../session/types.js';
import { ProblemError } from '../transport/problem.js';

/** With no gateway, the popup returns to this path of the page's origin. */
const OWN_CALLBACK = '/oauth-callback.html';
const WATCH_MS = 100;

export interface SignInRequest {
  readonly server: string;
  /** The server is the gateway's, which takes the code itself. */
  readonly relayed: boolean;
  readonly sidecar: Sidecar;
  readonly client: Client | undefined;
  readonly popup: Window | null | undefined;
  /** Aborts when the host closes. */
  readonly signal: AbortSignal;
}

/** Sends the popup on its way. The outcome shows in the server's state. */
export async function startSignIn(request: SignInRequest): Promise<void> {
  const { server, sidecar, popup } = request;
  if (!popup) {
    throw new ProblemError({
      code: 'popup-blocked',
      message: `The window for the sign-in to “${server}” did not open.`,
      remedy: 'Allow pop-ups for this site, and try again.',
    });
  }
  try {
    const redirectUri = await callbackFor(request.client);
    const { url, state } = await sidecar.signIn(server, { action: 'begin', redirectUri });
    if (!url || !state) {
      throw new ProblemError({
        code: 'sign-in-failed',
        message: `The MCP server “${server}” has not asked for a sign-in.`,
        remedy: 'Use it as it is.',
      });
    }
    listen(request, popup, state);
    popup.location.replace(url);
  } catch (error) {
    popup.close();
    throw error;
  }
}

async function callbackFor(client: Client | undefined): Promise<string> {
  const relay = client?.getSnapshot().gateway && (await client.relay());
  if (!relay) return new URL(OWN_CALLBACK, location.href).href;
  // From PATH/acp/mcp.
  return new URL(`..${CALLBACK_PATH}`, relay.url.replace(/^ws/, 'http')).href;
}

/**
 * Answers the popup's pages, which know the `state`. The gateway's start page asks whether this page
 * has opened it. A callback page hands over the code for a server of this page.
 */
function listen(request: SignInRequest, popup: Window, state: string): void {
  const { server, relayed, sidecar } = request;
  const done = new AbortController();
  const signal = AbortSignal.any([request.signal, done.signal]);
  const take = (query: string): boolean => {
    if (signal.aborted || new URLSearchParams(query).get('state') !== state) return false;
    // After the answer has been sent.
    queueMicrotask(() => done.abort());
    if (relayed) return true;
    // A failure is in the state, which the next poll brings.
    sidecar.signIn(server, { action: 'finish', query }).catch(() => undefined);
    popup.close();
    return true;
  };
  const answer = ({ data, source, origin }: MessageEvent): void => {
    const { type, query } = Object(data) as { type?: unknown; query?: unknown };
    if (type !== POPUP_MESSAGE || typeof query !== 'string' || !take(query)) return;
    if (source) (source as Window).postMessage({ type, answers: query }, origin);
    else channel.postMessage({ type, answers: query });
  };
  // It reaches a popup of this origin that Cross-Origin-Opener-Policy has cut off from its opener.
  const channel = new BroadcastChannel(POPUP_MESSAGE);
  channel.addEventListener('message', answer, { signal });
  globalThis.addEventListener('message', answer, { signal });
  // Any page of this origin will do as the callback, whatever it holds.
  const watch = setInterval(() => {
    try {
      if (!relayed) take(popup.location.search);
    } catch {
      // It is at another origin.
    }
  }, WATCH_MS);
  const expiry = setTimeout(() => done.abort(), SIGN_IN_MS);
  signal.addEventListener('abort', () => {
    channel.close();
    clearInterval(watch);
    clearTimeout(expiry);
  });
}
