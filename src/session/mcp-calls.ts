import type { ClientContext } from '@agentclientprotocol/sdk';
import type { McpOutcome, McpRequest } from '../transport/mcp.js';
import type { McpProvider } from './types.js';

interface Call {
  readonly request: McpRequest;
  readonly controller: AbortController;
  readonly outcome: Promise<McpOutcome>;
  /** The connection that waits for the answer. */
  carrier: Carrier;
  settled: boolean;
}

export interface Carrier {
  agent: ClientContext;
  /** The request's. It aborts when the agent cancels, and when the connection closes. */
  signal: AbortSignal;
  connection: AbortSignal;
  /** True for a gateway, which repeats an unanswered call after a reconnection. */
  resumable: boolean;
}

const SERVER_UNAVAILABLE = -33001;

/**
 * Serves the agent's `mcp/message` requests. A tool call outlives its connection, and its answer is
 * kept until it is known to have arrived, so that a call that is sent again does not run again.
 */
export class McpCalls {
  provider: McpProvider | undefined;
  readonly #calls = new Map<string, Call>();

  handle(request: McpRequest, carrier: Carrier): Promise<McpOutcome> {
    const key = `${request.serverId}\n${request.requestId}`;
    const known = this.#calls.get(key);
    const repeated =
      known?.carrier.connection.aborted &&
      JSON.stringify(known.request.params) === JSON.stringify(request.params);
    const call = known && repeated ? known : this.#start(request, carrier);
    call.carrier = carrier;
    this.#calls.set(key, call);

    const durable = carrier.resumable && request.method === 'tools/call';
    carrier.signal.addEventListener('abort', () => {
      if (!(durable && carrier.connection.aborted)) call.controller.abort();
    });
    return call.outcome.finally(() => {
      call.settled = true;
      if (!durable && this.#calls.get(key) === call) this.#calls.delete(key);
    });
  }

  /** Returns a function to call once everything sent so far is known to have arrived. */
  checkpoint(): () => void {
    const sent = [...this.#calls].filter(([, call]) => call.settled);
    return () => {
      for (const [key, call] of sent) if (this.#calls.get(key) === call) this.#calls.delete(key);
    };
  }

  /** Stops the running tool calls that `select` picks. Some agents do not, when a turn is cancelled. */
  abort(select: (request: McpRequest) => boolean): void {
    for (const { request, controller, settled } of this.#calls.values()) {
      if (!settled && request.method === 'tools/call' && select(request)) controller.abort();
    }
  }

  #start(request: McpRequest, carrier: Carrier): Call {
    const { serverId, requestId } = request;
    const controller = new AbortController();
    const notify = (method: string, params?: Record<string, unknown>): void => {
      // A notification for a closed connection has no one to go to.
      call.carrier.agent
        .notify('mcp/message', { serverId, requestId, method, params })
        .catch(() => undefined);
    };
    const outcome = Promise.resolve().then(
      () =>
        this.provider?.handle(request, { signal: controller.signal, notify }) ?? {
          error: { code: SERVER_UNAVAILABLE, message: `This client has no server “${serverId}”.` },
        },
    );
    const call: Call = { request, controller, outcome, carrier, settled: false };
    return call;
  }
}
