import { Client, ProtocolError, SdkError, SdkErrorCode } from '@modelcontextprotocol/client';
import type { ClientOptions, Transport } from '@modelcontextprotocol/client';
import { RpcError } from '../../transport/json-rpc.js';
import { VERSION } from '../../transport/version.js';
import { APP_MIME_TYPE, UI_EXTENSION } from '../app-metadata.js';
import { SignInError } from '../oauth/problems.js';
import {
  asJson,
  LEGACY_VERSIONS,
  MODERN_VERSION,
  toError,
  UNSUPPORTED_VERSION,
} from '../protocol.js';
import type { CheckedTransport } from './checked-transport.js';
import { httpTransport, type HttpSource } from './http.js';
import { Disconnected, statusOf } from './problems.js';

/** Long, because a command such as `npx` may have to install the server first. */
export const ANSWER_MS = 60_000;

/** No `sampling`: only some agents have it, so it is added to their requests alone. */
export const CAPABILITIES = {
  elicitation: { form: {}, url: {} },
  roots: { listChanged: true },
  extensions: { [UI_EXTENSION]: { mimeTypes: [APP_MIME_TYPE] } },
};

/** A URL, or a function that opens a new transport for each attempt. */
export type TransportSource = HttpSource | (() => Transport | Promise<Transport>);

export interface Handshake {
  readonly client: Client;
  readonly transport: CheckedTransport;
}

/** Gives a new client its handlers, and wraps its transport. */
type Prepare = (client: Client, transport: Transport) => CheckedTransport;

const PROBE: ClientOptions = { versionNegotiation: { mode: 'auto' } };

/** Finds the transport and the protocol version that a server speaks. */
export async function connectClient(source: TransportSource, prepare: Prepare): Promise<Handshake> {
  async function attempt(from: TransportSource, options: ClientOptions = {}): Promise<Handshake> {
    const info = { name: 'acp-elements', version: VERSION };
    const client = new Client(info, { ...options, capabilities: CAPABILITIES });
    const inner = typeof from === 'function' ? await from() : httpTransport(from);
    const transport = prepare(client, inner);
    const timeout = new DOMException('No handshake', 'TimeoutError');
    const timer = setTimeout(() => void transport.close(timeout), ANSWER_MS);
    try {
      await client.connect(transport, { timeout: 2 * ANSWER_MS });
      return { client, transport };
    } catch (thrown) {
      const error = causeOf(thrown, transport);
      void transport.close();
      const supportedProtocolVersions = supportedVersions(error);
      if (!supportedProtocolVersions?.length || options.supportedProtocolVersions) throw error;
      return attempt(from, { ...PROBE, supportedProtocolVersions }).catch(fail(error));
    } finally {
      clearTimeout(timer);
    }
  }

  // `initialize` goes first, because old servers exit on anything else.
  if (typeof source === 'function') {
    return attempt(source).catch((error: unknown) => {
      if (!(error instanceof RpcError)) throw error;
      return attempt(source, PROBE).catch(fail(error));
    });
  }
  if (source.type === 'sse') return attempt(source);
  // The probe goes first: a server of both generations serves `initialize` with no session, and so
  // with no list changes. An older server may fail the probe in any way, its CORS preflight included.
  return attempt(source, PROBE)
    .catch((error: unknown) => {
      if (error instanceof SignInError) throw error;
      const final = asJson(error).name === 'TimeoutError' || [401, 429].includes(statusOf(error));
      return final ? Promise.reject(error) : attempt(source);
    })
    .catch((error: unknown) => {
      if (![400, 404, 405].includes(statusOf(error))) throw error;
      return attempt({ ...source, type: 'sse' }).catch((second: unknown) =>
        Promise.reject(second instanceof SignInError ? second : error),
      );
    });
}

const fail = (error: unknown) => (): Promise<never> => Promise.reject(error);

/** What lies behind an error of the `Client`: an `RpcError`, a `ProblemError`, or the transport's own. */
export function causeOf(error: unknown, transport: CheckedTransport): unknown {
  if (error instanceof ProtocolError) return toError(error);
  // The `Client` closes the transport itself, with no reason, when a handshake fails.
  if (transport.reason && !(transport.reason instanceof Disconnected)) return transport.reason;
  if (!(error instanceof SdkError)) return error;
  if (error.code === SdkErrorCode.ConnectionClosed) return new Disconnected();
  return error.cause && !statusOf(error) ? causeOf(error.cause, transport) : error;
}

/** The versions that an "unsupported protocol version" error offers, also as an HTTP error's body. */
export function supportedVersions(error: unknown): string[] | undefined {
  try {
    const { text } = asJson(asJson(error).data);
    const { code, data } = asJson(statusOf(error) ? JSON.parse(String(text)).error : error);
    const { supported } = asJson(data);
    if (code !== UNSUPPORTED_VERSION || !Array.isArray(supported)) return undefined;
    return [MODERN_VERSION, ...LEGACY_VERSIONS].filter((version) => supported.includes(version));
  } catch {
    return undefined;
  }
}
