// In the engine: the sign-in to a server of the page, and to one behind the gateway.
import type { Transport } from '@modelcontextprotocol/client';
import { Authorization, type SignInRecord } from '../mcp/oauth/authorization.js';
import { PAGE_STATE, SIGN_IN_METHOD } from '../mcp/oauth/types.js';
import type { SignInAnswer, SignInControl } from '../mcp/oauth/types.js';
import { toError } from '../mcp/protocol.js';
import type { HttpServer } from '../mcp/types.js';
import { Disconnected, explain } from '../mcp/upstream/problems.js';
import { randomId } from '../transport/id.js';

/** One entry of the page's storage, which a Worker cannot reach itself. */
interface StoredText {
  load(): Promise<string | undefined>;
  save(text: string): Promise<void>;
}

export function pageSignIn(
  name: string,
  { url, oauth }: HttpServer,
  stored: StoredText,
  warn: (message: string) => void,
): { authorization: Authorization; control: SignInControl } {
  let updates: Promise<unknown> = Promise.resolve();
  const get = (): Promise<SignInRecord | undefined> =>
    stored.load().then((text) => {
      try {
        return JSON.parse(text ?? '') as SignInRecord;
      } catch {
        return undefined;
      }
    });
  const update = (change: (record?: SignInRecord) => SignInRecord): Promise<void> => {
    const done = updates.then(async () => stored.save(JSON.stringify(change(await get()))));
    updates = done.catch(() => undefined);
    return done;
  };
  const server = { name, url, oauth: oauth || undefined };
  const authorization = new Authorization(server, { get, update }, warn);
  const state = (): string => PAGE_STATE + randomId() + randomId();
  return { authorization, control: (command) => authorization.run(command, state) };
}

/** Each command has a channel of its own, since a server that wants a sign-in has no connection. */
export function relayedSignIn(name: string, open: () => Promise<Transport>): SignInControl {
  return async (params) => {
    const channel = await open();
    return new Promise<SignInAnswer>((resolve, reject) => {
      channel.onerror = reject;
      channel.onclose = () => reject(explain(name, new Disconnected()));
      channel.onmessage = (message) => {
        if ('result' in message) resolve(message.result as SignInAnswer);
        else if ('error' in message) reject(toError(message.error));
      };
      channel.send({ jsonrpc: '2.0', id: 1, method: SIGN_IN_METHOD, params }).catch(reject);
    }).finally(() => channel.close());
  };
}
