// ACP's Streamable HTTP, for an endpoint that takes no WebSocket. It is loaded only for one.
import type { Stream } from '@agentclientprotocol/sdk';
import { createHttpStream } from '@agentclientprotocol/sdk/experimental/http-client';
import { authorization } from './diagnosis.js';

/** `answered` gets the status of each response. */
export function openHttpStream(
  url: URL,
  token: string | undefined,
  answered: (status: number) => void,
): Stream {
  let credentials: RequestCredentials | undefined;
  return createHttpStream(url.href.replace(/^ws/, 'http'), {
    headers: token ? { authorization: authorization(token) } : {},
    async fetch(address, init) {
      const send = (): Promise<Response> => fetch(address, { ...init, credentials });
      const isFirst = !credentials;
      credentials ??= 'include';
      const response = await send().catch((error: unknown) => {
        if (!isFirst) throw error;
        // An endpoint that allows any origin cannot allow cookies.
        credentials = 'same-origin';
        return send();
      });
      answered(response.status);
      return response;
    },
  });
}
