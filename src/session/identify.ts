import { client as clientApp, RequestError } from '@agentclientprotocol/sdk';
import type { AcpAddress } from '../transport/acp-address.js';
import { USER } from '../transport/extensions.js';
import { ProblemError } from '../transport/problem.js';

const TIMEOUT_MS = 15_000;

/** Asks a gateway whom it takes the endpoint's credentials for, on a socket that starts no agent. */
export async function identify(endpoint: AcpAddress): Promise<string | undefined> {
  const connection = clientApp({ name: 'acp-elements' }).connect(await endpoint.open());
  const timer = setTimeout(() => connection.close(), TIMEOUT_MS);
  try {
    return ((await connection.agent.request(USER, {})) as { user?: string }).user;
  } catch (error) {
    if (error instanceof RequestError) return undefined;
    throw new ProblemError(await endpoint.diagnose(), { cause: error });
  } finally {
    clearTimeout(timer);
    connection.close();
  }
}
