import { messageOf } from '../transport/problem.js';
import type { SidecarOptions } from '../mcp/types.js';

const START_MS = 10_000;
/** A Worker closes itself once it has taken leave of its servers. One that is stuck gets this long. */
const STOP_MS = 2000;

export interface RunningEngine {
  port: MessagePort;
  stop(): void;
}

interface UrlPolicy {
  createScriptURL(url: string): string;
}

let policy: UrlPolicy | undefined;

/** Starts the engine in a Worker, or in this thread where none can start. */
export async function startEngine(options: SidecarOptions): Promise<RunningEngine> {
  const { workerUrl, WebSocket } = options;
  // A class cannot be handed to a Worker.
  if (typeof Worker === 'function' && !WebSocket) {
    try {
      return await (workerUrl ? startWorker(workerUrl) : startOwnWorker());
    } catch (error) {
      if (workerUrl) console.warn(`acp-elements: worker-url did not start: ${messageOf(error)}`);
    }
  }
  const { serveEngine } = await import('./engine.js');
  const { port1, port2 } = new MessageChannel();
  void serveEngine(port2, WebSocket);
  return { port: port1, stop: () => undefined };
}

/** A blob has the page's origin, wherever this script came from, and no bundler needs to find it. */
async function startOwnWorker(): Promise<RunningEngine> {
  const { default: code } = await import('./worker.ts?inline');
  const url = URL.createObjectURL(new Blob([code], { type: 'text/javascript' }));
  return startWorker(url).finally(() => URL.revokeObjectURL(url));
}

async function startWorker(url: string): Promise<RunningEngine> {
  const worker = new Worker(trusted(url), { name: 'acp-elements sidecar' });
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    // A CSP that forbids the Worker shows only as a late `error` event.
    const port = await new Promise<MessagePort>((resolve, reject) => {
      worker.onmessage = ({ ports: [given] }) => given && resolve(given);
      worker.onerror = (event) => {
        event.preventDefault();
        reject(new Error(event.message ?? `${url} is missing or forbidden.`));
      };
      timer = setTimeout(() => reject(new Error(`${url} did not answer.`)), START_MS);
    });
    worker.onerror = null;
    return { port, stop: () => void setTimeout(() => worker.terminate(), STOP_MS) };
  } catch (error) {
    worker.terminate();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function trusted(url: string): string {
  const { trustedTypes } = globalThis as {
    trustedTypes?: { createPolicy(name: string, rules: UrlPolicy): UrlPolicy };
  };
  try {
    policy ??= trustedTypes?.createPolicy('acp-elements-worker', { createScriptURL: (own) => own });
  } catch {
    // The page lists the policies that it allows. Its default policy may still let the URL through.
  }
  return policy?.createScriptURL(url) ?? url;
}
