import { hasSavedState } from '../../apps/calls.js';
import type { AppCall, AppHost } from '../../apps/types.js';
import { toProblem, type Problem } from '../../transport/problem.js';
import { findCallProblem, findSignIn, type CallProblem } from './call-problem.js';
import { CanvasRecord } from './canvas-record.js';
import { limitOf, type Setting } from './settings.js';
import { ownName, sameServer, sharedServer } from './target.js';
import type { Launch, Target, TargetProperties } from './target.js';
import type { AppServer } from './types.js';

const succeeded = (call: AppCall | undefined): call is AppCall =>
  call?.status === 'done' && !call.result?.isError;

/** Follows the call that a view shows, and makes it if the view stands alone. */
export class CallSource {
  target: Target = {};
  apps?: AppHost;
  call?: AppCall;
  /** Why there is no call. */
  problem?: Problem;
  callProblem?: CallProblem;

  readonly #view: HTMLElement & TargetProperties;
  readonly #setting: Setting;
  readonly #changed: () => void;
  #own?: { server: AppServer; apps: AppHost };
  /** The server of a view that stands alone, from before there is a call. */
  #launchedOn?: { apps: AppHost; server: string };
  #following?: AbortController;
  #record?: CanvasRecord;
  #written?: { apps: AppHost; call: AppCall };
  /** The gateway's user for whom a canvas has made its call. */
  #user?: string;

  constructor(view: HTMLElement & TargetProperties, setting: Setting, changed: () => void) {
    this.#view = view;
    this.#setting = setting;
    this.#changed = changed;
  }

  get isOpen(): boolean {
    return this.#following !== undefined;
  }

  /** The App has saved work that the browser would not store. */
  get isUnsaved(): boolean {
    const unsaved = this.target.context?.getSnapshot().apps?.getSnapshot().unsaved ?? [];
    return this.call !== undefined && unsaved.includes(this.call.id) && hasSavedState(this.call);
  }

  /** Follows `target`. Without one it reopens the last target, and calls the tool again unless it succeeded. */
  open(target?: Target): void {
    const finished = !target && succeeded(this.call) ? this.call : undefined;
    this.#unfollow();
    this.target = target ?? this.target;
    const { context, callId, launch, problem } = this.target;
    // A server that has failed or gone silent gets a new connection.
    if (this.callProblem || !sameServer(this.#own?.server, launch?.server)) this.#closeOwn();
    this.call = finished;
    this.problem = problem;
    this.callProblem = undefined;
    this.#record = context && launch && new CanvasRecord(this.#view, context, launch);

    const { signal } = (this.#following = new AbortController());
    if (launch) {
      this.#launch(launch, finished, signal).catch((error: unknown) => {
        if (signal.aborted) return;
        this.problem = toProblem(error, 'launch-failed', 'Check the view’s server and tool.');
        this.#closeOwn();
        this.#changed();
      });
    }
    if (!context) return;
    const stop = context.subscribe(({ apps, client }) => {
      const before = this.#user;
      this.#user = client?.getSnapshot().gateway?.user ?? before;
      if (callId && apps && !this.apps) this.#follow(apps, callId, signal);
      else if (launch && before && before !== this.#user) this.open(this.target);
      // A switch of agent has replaced the App host.
      else if (apps && this.apps && apps !== this.apps && !this.#own) this.open();
      this.#store();
      this.#changed();
    });
    if (signal.aborted) stop();
    else signal.addEventListener('abort', stop);
  }

  /** Tries the call's server again, if it has failed. */
  reconnect(): void {
    const server = this.apps?.getSnapshot().servers.find(({ name }) => name === this.call?.server);
    if (server?.status === 'failed') void this.apps!.sidecar.reconnect(server.name);
  }

  signIn(): void {
    const { apps, server } = this.#launchedOn!;
    apps.signIn(server).catch((error: unknown) => {
      this.callProblem = {
        problem: toProblem(error, 'sign-in-failed', 'Try again.'),
        retry: 'sign-in',
      };
      this.#changed();
    });
  }

  setViewState(viewState: Record<string, unknown> | null): void {
    if (this.call) this.apps?.setViewState(this.call.id, viewState);
  }

  /** Ends the subscriptions and the view's own connection. The last state of the call stays. */
  close(): void {
    this.#unfollow();
    this.#closeOwn();
  }

  async #launch(launch: Launch, finished: AppCall | undefined, signal: AbortSignal): Promise<void> {
    const shared = sharedServer(this.target);
    const { context } = this.target;
    const earlier = finished ?? (await this.#record?.read());
    const apps = shared
      ? (await context!.ready()).apps
      : await this.#ownHost(launch.server, signal);
    signal.throwIfAborted();
    const server = shared ?? ownName(launch.server);
    this.#launchedOn = { apps, server };
    if (earlier) apps.adopt(earlier);
    const id = earlier?.id ?? (await this.#callTool(apps, server, launch, signal));
    if (signal.aborted) return apps.remove(id);
    this.#follow(apps, id, signal);
    signal.addEventListener('abort', () => {
      apps.remove(id);
      context?.getSnapshot().session?.setContext(id);
    });
    this.#changed();
  }

  /** Reports a silent server or a sign-in meanwhile: an App that is embedded in a result has no call until then. */
  #callTool(
    apps: AppHost,
    server: string,
    { tool, input }: Launch,
    signal: AbortSignal,
  ): Promise<string> {
    const stop = apps.subscribe((state) => {
      const { problem } =
        state.silent.find((call) => call.server === server && call.tool === tool) ?? {};
      const found: CallProblem | undefined =
        findSignIn(state, server) ?? (problem && { problem, retry: 'call' });
      if (signal.aborted || found?.problem === this.callProblem?.problem) return;
      this.callProblem = found;
      this.#changed();
    });
    return apps.launch({ server, tool, arguments: input }).finally(stop);
  }

  async #ownHost(server: AppServer, signal: AbortSignal): Promise<AppHost> {
    const { createAppHost } = await import('../../apps/host.js');
    signal.throwIfAborted();
    const workerUrl = this.#setting('workerUrl');
    this.#own ??= {
      server,
      apps: createAppHost({ servers: { [ownName(server)]: server }, workerUrl }),
    };
    this.#own.apps.sidecar.setSilenceLimit(limitOf(this.#setting, 'silenceMs'));
    return this.#own.apps;
  }

  #follow(apps: AppHost, callId: string, signal: AbortSignal): void {
    this.apps = apps;
    const stop = apps.subscribe((state) => {
      const call = state.calls.findLast(({ id }) => id === callId);
      if (!call) return;
      if (state.unsaved.includes(callId)) this.#changed();
      const found = findCallProblem(call, state, this.target.launch !== undefined);
      if (call === this.call && found?.problem === this.callProblem?.problem) return;
      this.call = call;
      this.callProblem = found;
      this.#store();
      this.#changed();
    });
    signal.addEventListener('abort', stop);
  }

  #store(): void {
    const { call } = this;
    // Storage is kept by user, who is known only once a conversation is open.
    const { apps, session } = this.target.context?.getSnapshot() ?? {};
    if (!apps || !session || !succeeded(call)) return;
    if (apps === this.#written?.apps && call === this.#written.call) return;
    this.#written = { apps, call };
    this.#record?.write(apps, call);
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
