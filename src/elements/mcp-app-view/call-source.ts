import type { AppCall, AppHost } from '../../apps/types.js';
import { toProblem, type Problem } from '../../transport/problem.js';
import { ownName, sameServer, sharedServer, type Launch, type Target } from './target.js';
import type { AppServer } from './types.js';

/** Follows the call that a view shows, and makes it if the view stands alone. */
export class CallSource {
  target: Target = {};
  apps?: AppHost;
  call?: AppCall;
  problem?: Problem;

  readonly #changed: () => void;
  readonly #workerUrl: () => string | undefined;
  #own?: { server: AppServer; apps: AppHost };
  #following?: AbortController;

  constructor(changed: () => void, workerUrl: () => string | undefined) {
    this.#changed = changed;
    this.#workerUrl = workerUrl;
  }

  get isOpen(): boolean {
    return this.#following !== undefined;
  }

  /** Follows `target`. Without one, takes up the last again, and does not repeat a finished call. */
  open(target?: Target): void {
    const finished = !target && this.call?.status === 'done' ? this.call : undefined;
    this.#unfollow();
    this.target = target ?? this.target;
    const { link, callId, launch, problem } = this.target;
    if (!sameServer(this.#own?.server, launch?.server)) this.#closeOwn();
    this.call = finished;
    this.problem = problem;

    const { signal } = (this.#following = new AbortController());
    if (launch) {
      this.#launch(launch, finished, signal).catch((error: unknown) => {
        if (signal.aborted) return;
        this.problem = toProblem(error, 'launch-failed', 'Check the view’s server and tool.');
        // The next attempt then connects afresh.
        this.#closeOwn();
        this.#changed();
      });
    }
    if (!link) return;
    const stop = link.subscribe(({ apps }) => {
      if (callId && apps && !this.apps) this.#follow(apps, callId, signal);
      // Another agent has come with another sidecar.
      else if (apps && this.apps && apps !== this.apps && !this.#own) this.open();
      this.#changed();
    });
    signal.addEventListener('abort', stop);
  }

  setViewState(viewState: Record<string, unknown> | null): void {
    if (!this.call) return;
    this.call = { ...this.call, viewState };
    this.apps?.setViewState(this.call.id, viewState);
  }

  /** Lets go of everything but the call's last state. */
  close(): void {
    this.#unfollow();
    this.#closeOwn();
  }

  async #launch(launch: Launch, finished: AppCall | undefined, signal: AbortSignal): Promise<void> {
    const shared = sharedServer(this.target);
    const { link } = this.target;
    const apps = shared ? (await link!.ready()).apps : await this.#ownHost(launch.server, signal);
    signal.throwIfAborted();
    const id =
      finished?.id ??
      (await apps.launch({
        server: shared ?? ownName(launch.server),
        tool: launch.tool,
        arguments: launch.input,
      }));
    if (signal.aborted) return apps.remove(id);
    this.#follow(apps, id, signal);
    signal.addEventListener('abort', () => {
      apps.remove(id);
      link?.getSnapshot().session?.setContext(id);
    });
    this.#changed();
  }

  async #ownHost(server: AppServer, signal: AbortSignal): Promise<AppHost> {
    const { createAppHost } = await import('../../apps/host.js');
    signal.throwIfAborted();
    this.#own ??= {
      server,
      apps: createAppHost({ servers: { [ownName(server)]: server }, workerUrl: this.#workerUrl() }),
    };
    return this.#own.apps;
  }

  #follow(apps: AppHost, callId: string, signal: AbortSignal): void {
    this.apps = apps;
    const stop = apps.subscribe(({ calls }) => {
      const call = calls.findLast(({ id }) => id === callId);
      if (!call || call === this.call) return;
      this.call = call;
      this.#changed();
    });
    signal.addEventListener('abort', stop);
  }

  #unfollow(): void {
    this.#following?.abort();
    this.#following = this.apps = undefined;
  }

  #closeOwn(): void {
    this.#own?.apps.close();
    this.#own = undefined;
  }
}
