import type { Tool } from '@modelcontextprotocol/client';
import type {
  McpUiHostContext,
  McpUiResourceMeta,
} from '@modelcontextprotocol/ext-apps/app-bridge';
import { isOnlyAnnounced } from '../../apps/announced.js';
import type { AppCall, AppHost } from '../../apps/types.js';
import { resourceUriOf } from '../../mcp/app-metadata.js';
import type { AppTemplate } from '../../mcp/types.js';
import type { FrameEvent, SandboxFrame } from '../../sandbox/frame.js';
import { loadAdapter } from '../../sandbox/dialects/load.js';
import { allowsFrame, grant } from '../../sandbox/grant.js';
import { connectPeer, ignore, type PortPeer } from '../../sidecar-worker/bridge/peer.js';
import type { BridgeApi, ViewApi } from '../../sidecar-worker/bridge/types.js';
import { ProblemError, toProblem, type Problem } from '../../transport/problem.js';
import { templateOf } from './call-template.js';
import { takeFrame } from './frames.js';
import * as problems from './problems.js';
import { parseReport, type Reports } from './reports.js';
import type { AppRequestHandler } from './requests.js';
import { limitOf, type Setting } from './settings.js';
import { DISPLAY_MODES } from './surface.js';
import type { AppDisplayMode } from './types.js';

/** Many ChatGPT widgets read their output only once, so one waits this long for it before it starts. */
const OUTPUT_MS = 1000;
const MAX_FAULTS = 20;

export interface RunScope extends Pick<
  ViewApi,
  'resize' | 'requestDisplayMode' | 'setViewState' | 'requestTeardown'
> {
  readonly setting: Setting;
  readonly requests: AppRequestHandler;
  readonly reports: Reports;
  context(): McpUiHostContext;
  /** The template has come, and the App is about to show. */
  prepare(meta: McpUiResourceMeta): void;
  changed(): void;
  /** The frame has lost the App. */
  left(): void;
  escape(): void;
  /** The run cannot go on. */
  fail(problem: Problem): void;
}

const hasEnded = ({ status }: AppCall): boolean => status === 'done' || status === 'cancelled';

/** One life of an App's document: its frames and its bridge. A reload makes a new one. */
export class AppRun {
  readonly frame: SandboxFrame;
  phase: 'starting' | 'loaded' | 'ready' = 'starting';
  /** Why the App is late. It is withdrawn if the App starts after all. */
  delay?: Problem;
  meta?: McpUiResourceMeta;

  readonly #scope: RunScope;
  /** What has gone wrong in the frame, which may explain why the App does not start. */
  readonly #faults: string[] = [];
  #onCalled?: () => void;
  #onCallEnd?: () => void;
  #handshakeModes?: AppDisplayMode[];
  #attached?: { apps: AppHost; call: AppCall; bridge: PortPeer<BridgeApi> };
  #relayReady = false;
  #started = false;
  #closed = false;
  #context?: string;
  #patience?: ReturnType<typeof setTimeout>;

  /** Throws a `ProblemError` for a sandbox setting that is unsafe. */
  constructor(scope: RunScope, title: string) {
    this.#scope = scope;
    const { setting } = scope;
    this.frame = takeFrame({
      sandboxUrl: setting('sandboxUrl'),
      appSandbox: setting('appSandbox'),
    });
    this.frame.listen((event) => this.#heard(event));
    this.frame.element.title = title;
    this.frame.element.part.add('frame');
  }

  /** The display modes that the App has declared, if it has. */
  get modes(): AppDisplayMode[] | undefined {
    const listed = this.meta?.availableDisplayModes;
    const declared = Array.isArray(listed) ? listed : this.#handshakeModes;
    return declared?.length ? DISPLAY_MODES.filter((mode) => declared.includes(mode)) : undefined;
  }

  /** Whether the App was started for another call, or through a sidecar that has been replaced. */
  isStale({ apps, call }: { apps?: AppHost; call?: AppCall }): boolean {
    const attached = this.#attached;
    return attached !== undefined && (attached.apps !== apps || attached.call.id !== call?.id);
  }

  /** The first call starts the template and the bridge, while the frame is still loading. */
  setCall(apps: AppHost, call: AppCall): void {
    if (!this.#attached) {
      this.#start(apps, call).catch((error: unknown) => {
        if (!this.#closed) this.#scope.fail(toProblem(error, 'app-failed', 'Try again.'));
      });
      return;
    }
    const before = this.#attached.call;
    this.#attached.call = call;
    if (hasEnded(call)) this.#onCallEnd?.();
    if (isOnlyAnnounced(before) && !isOnlyAnnounced(call)) {
      this.#onCalled?.();
      if (this.meta) this.#scope.prepare(this.meta);
    }
    if (call.status !== before.status || call.arguments !== before.arguments) this.#sendCall();
  }

  /** Tells the App of any change in its surroundings. */
  refreshContext(): void {
    if (!this.#started) return;
    const context = this.#readContext();
    if (context) this.#attached!.bridge.ask('setContext', context).catch(ignore);
  }

  /** Resolves when the App has saved its work, or has had its time. */
  async teardown(): Promise<void> {
    if (this.phase !== 'ready') return;
    const signal = AbortSignal.timeout(limitOf(this.#scope.setting, 'teardownMs'));
    await this.#attached!.bridge.ask('teardown', undefined, signal).catch(ignore);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#patience);
    this.frame.close();
    this.#attached?.bridge.close();
    this.#offerTools([]);
  }

  async #start(apps: AppHost, call: AppCall): Promise<void> {
    const { setting, requests, reports } = this.#scope;
    const [toApp, toView] = [new MessageChannel(), new MessageChannel()];
    const bridge = connectPeer<ViewApi, BridgeApi>(toView.port1, this.#viewApi());
    this.#attached = { apps, call, bridge };
    const [template] = await Promise.all([
      this.#readTemplate(apps, call),
      apps.sidecar.openView(call.server, toApp.port1, toView.port2, call.id),
    ]);
    if (this.#closed) return;
    const { meta, dialect, url } = template;
    const granted = grant(meta, setting('appSandbox'));
    const { frameDomains } = granted.csp;
    if (url && !allowsFrame(granted, url)) throw new ProblemError(problems.pageNotAllowed(url));
    const html = await this.#adapt(template);
    if (this.#closed) return;

    this.meta = meta;
    for (const entry of granted.malformed) reports.warn(problems.notADomain(entry));
    if (frameDomains.length > 0 && !this.frame.options.dedicatedOrigin) {
      reports.warn(problems.FRAMES_NEED_ORIGIN);
    }
    const storage = this.#attached.call.storage ?? {};
    const setup = { storage, storageBytes: limitOf(setting, 'storageBytes'), adapted: !!dialect };
    this.frame.load(html, granted, setup, toApp.port2);
    if (!isOnlyAnnounced(this.#attached.call)) this.#scope.prepare(meta);

    const permissions = Object.fromEntries(granted.permissions.map((name) => [name, {}]));
    const starting = bridge.ask('start', {
      capabilities: { ...requests.capabilities(), sandbox: { csp: granted.csp, permissions } },
      context: { ...this.#readContext(), viewState: this.#attached.call.viewState ?? null },
      requestsPerSecond: limitOf(setting, 'requestsPerSecond'),
    });
    this.#started = true;
    this.#sendCall();
    this.#awaitHandshake();
    await starting;
  }

  async #readTemplate(apps: AppHost, call: AppCall): Promise<AppTemplate> {
    // An App that no tool declares comes with the result.
    if (resourceUriOf(call.tool) === undefined) await this.#callEnd();
    return templateOf(apps, this.#attached!.call, limitOf(this.#scope.setting, 'htmlBytes'));
  }

  async #adapt({ html, dialect, url, resourceMeta }: AppTemplate): Promise<string> {
    if (!dialect) return html;
    // These Apps read their input as they load.
    if (isOnlyAnnounced(this.#attached!.call))
      await new Promise<void>((resolve) => (this.#onCalled = resolve));
    const [adapt] = await Promise.all([loadAdapter(dialect), this.#callEnd(OUTPUT_MS)]);
    const { arguments: input, result, viewState } = this.#attached!.call;
    const context = { ...this.#scope.context(), viewState };
    return adapt(html, { context, input, result, url, resourceMeta });
  }

  #callEnd(withinMs?: number): Promise<void> {
    return new Promise((resolve) => {
      this.#onCallEnd = resolve;
      if (hasEnded(this.#attached!.call)) resolve();
      else if (withinMs) setTimeout(resolve, withinMs);
    });
  }

  /** The host context, unless it is the same as last time. */
  #readContext(): McpUiHostContext | undefined {
    const { id, tool } = this.#attached!.call;
    const context = {
      ...this.#scope.context(),
      availableDisplayModes: this.modes ?? [...DISPLAY_MODES],
    };
    const text = JSON.stringify(context);
    if (text === this.#context) return undefined;
    this.#context = text;
    this.frame.setScheme(context.theme!);
    return { ...context, toolInfo: { id, tool } };
  }

  #sendCall(): void {
    if (!this.#started) return;
    const { call, bridge } = this.#attached!;
    const { status, arguments: input, result, reason } = call;
    bridge.ask('setCall', { status, arguments: input, result, reason }).catch(ignore);
  }

  #awaitHandshake(): void {
    if (this.#started && this.#relayReady && this.phase === 'starting') {
      this.phase = 'loaded';
      const ms = limitOf(this.#scope.setting, 'startMs');
      this.#patience = setTimeout(() => this.#setDelay(problems.notStarted(ms, this.#faults)), ms);
    }
    this.#scope.changed();
  }

  #setDelay(problem: Problem | undefined): void {
    clearTimeout(this.#patience);
    this.delay = problem;
    this.#scope.changed();
  }

  #heard(event: FrameEvent): void {
    if (event.type === 'refused') this.#scope.fail(problems.refused(event.reason));
    else if (event.type === 'silent') this.#setDelay(problems.silent(this.frame.options.url));
    else if (event.type !== 'ready') this.#scope[event.type]();
    else {
      this.#relayReady = true;
      this.#setDelay(undefined);
      this.#awaitHandshake();
    }
  }

  #reported(untrusted: unknown): void {
    const report = parseReport(untrusted);
    if (!report) return;
    if (report.type === 'static') {
      this.phase = 'ready';
      return this.#setDelay(undefined);
    }
    if (report.type === 'fault') {
      if (this.#faults.length >= MAX_FAULTS) return;
      this.#faults.push(report.text);
    }
    this.#scope.reports.take(report);
  }

  #offerTools(tools: Tool[]): void {
    if (!this.#attached) return;
    const { apps, call, bridge } = this.#attached;
    apps.setAppTools(
      call.id,
      tools.map((definition) => ({
        definition,
        call: (input, { signal }) =>
          bridge.ask('callTool', { name: definition.name, arguments: input }, signal),
      })),
    );
  }

  #viewApi(): ViewApi {
    const { setting, requests, resize, requestDisplayMode, setViewState, requestTeardown, fail } =
      this.#scope;
    return {
      resize,
      requestDisplayMode: (mode) =>
        requestDisplayMode(isOnlyAnnounced(this.#attached!.call) ? 'inline' : mode),
      setViewState,
      requestTeardown,
      initialized: ({ modes }) => {
        this.phase = 'ready';
        this.#handshakeModes = modes;
        this.#setDelay(undefined);
        this.refreshContext();
      },
      report: (report) => this.#reported(report),
      flooded: () => fail(problems.flooded(limitOf(setting, 'requestsPerSecond'))),
      setTools: (tools) => this.#offerTools(tools),
      failed: (request) => requests.failed(request),
      log: (entry) => requests.log(entry),
      authorize: (call, signal) => requests.authorize(call, signal),
      message: (params, signal) => requests.message(params, signal),
      setModelContext: (params) => requests.setModelContext(params),
      openLink: (url, signal) => requests.openLink(url, signal),
      download: (params, signal) => requests.download(params, signal),
      sample: (params, signal) => requests.sample(params, signal),
    };
  }
}
