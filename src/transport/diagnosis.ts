// A page cannot see why a socket did not open, so it asks again over HTTP at the same address.
import { ENCODED_BEARER } from './extensions.js';
import type { Problem } from './problem.js';

const TIMEOUT_MS = 5000;
const UPGRADE_REQUIRED = 426;

export interface Diagnosis {
  readonly problem: Problem;
  /** Who answered: nobody, the gateway's socket route with no objection, or something that will not take the socket. */
  readonly answer: 'none' | 'gateway' | 'refusal';
}

const isAscii = (text: string): boolean => /^[ -~]*$/.test(text);

/** A header cannot hold every character that a token can. */
export const authorization = (token: string): string =>
  isAscii(token) ? `Bearer ${token}` : `${ENCODED_BEARER} ${encodeURIComponent(token)}`;

export async function diagnose(url: URL, token = ''): Promise<Diagnosis> {
  const { origin, pathname } = url;
  const address = url.href.replace(/^ws/, 'http');
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const unreachable = (
    answer: Diagnosis['answer'],
    message: string,
    remedy: string,
  ): Diagnosis => ({
    answer,
    problem: { code: 'unreachable', message, remedy },
  });

  let response: Response;
  try {
    const headers = new Headers(token ? { authorization: authorization(token) } : {});
    const ask = (): Promise<Response> => fetch(address, { headers, signal });
    response = await ask().catch(async () => {
      // A route that is not the gateway's may refuse CORS. An opaque answer shows that a server is there.
      const bare = await fetch(address, { mode: 'no-cors', signal });
      // Otherwise the network has just come back, and this answer is to a request with no token.
      return bare.type === 'opaque' ? bare : ask();
    });
  } catch {
    return unreachable(
      'none',
      `Could not reach the agent at ${origin}${pathname}.`,
      'Check that the gateway is running at that address, and that any proxy passes WebSockets on.',
    );
  }
  const { status } = response;
  if (status === UPGRADE_REQUIRED) {
    return unreachable(
      'gateway',
      `The server answers at ${origin}${pathname}, but its WebSocket did not open.`,
      'Have any proxy pass WebSockets on. A mounted gateway also needs server.on("upgrade", gateway.upgrade).',
    );
  }
  if (status >= 500) {
    return unreachable(
      'none',
      `Could not reach the agent at ${origin}${pathname}: the server answered with status ${status}.`,
      'Check that the gateway is running, and see its log.',
    );
  }

  const body = (await response.json().catch(() => undefined)) as { error?: Problem } | undefined;
  const stated = status >= 400 && typeof body?.error?.remedy === 'string' ? body.error : undefined;
  if (stated && stated.code !== 'not-found') {
    const strange = stated.code === 'bad-token' && !isAscii(token);
    const hint = strange ? ' It holds characters outside ASCII, as a badly copied one does.' : '';
    return { answer: 'refusal', problem: { ...stated, message: stated.message + hint } };
  }
  return {
    answer: 'refusal',
    problem: {
      code: stated?.code ?? 'unreachable',
      message: `The server at ${origin} answers, but no agent was found at the path ${pathname}.`,
      remedy:
        'Check the path, and that the gateway is running. It is the gateway’s "path" followed by /acp, such as /agent/acp.',
    },
  };
}
