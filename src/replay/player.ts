import '../transport/jitless.js';
import { agent, PROTOCOL_VERSION, type AgentContext } from '@agentclientprotocol/sdk';
import type { AppHost, Servers } from '../apps/types.js';
import { createClient } from '../session/client.js';
import type { Client, Session } from '../session/types.js';
import { messageOf, ProblemError } from '../transport/problem.js';
import { WritableStore, type Store } from '../transport/store.js';
import { VERSION } from '../transport/version.js';
import { checkRecording, damaged, type Recording } from './format.js';
import { perform } from './perform.js';
import { ReplayServer } from './server.js';

export interface PlayerState {
  readonly status: 'paused' | 'playing' | 'ended';
  /** How many steps have been played, of how many. */
  readonly position: number;
  readonly length: number;
}

const SESSION_ID = 'recording';
const NO_ANSWER = {
  sessionUpdate: 'notice',
  severity: 'info',
  title: 'This is a recording, so no agent is there to answer.',
} as const;

/**
 * Plays a recording as an agent and MCP servers in the page, so that everything else runs as it
 * does live. Make an App host on `client` and `servers`, open a session, and `start` with it.
 */
export class Player implements Store<PlayerState> {
  readonly client: Client;
  readonly getSnapshot: Store<PlayerState>['getSnapshot'];
  readonly subscribe: Store<PlayerState>['subscribe'];
  readonly #recording: Recording;
  readonly #store: WritableStore<PlayerState>;
  readonly #servers: Record<string, ReplayServer> = {};
  #toClient: AgentContext | undefined;
  /** The steps before this one are played without waiting, even while paused. */
  #skipWaitsUntil = 0;
  #closed = false;

  constructor(recording: Recording) {
    this.#recording = recording;
    const { steps, servers } = recording;
    this.#store = new WritableStore<PlayerState>({
      status: 'paused',
      position: 0,
      length: steps.length,
    });
    this.getSnapshot = this.#store.getSnapshot;
    this.subscribe = this.#store.subscribe;

    const apps = steps.flatMap((step) => ('app' in step && step.app) || []);
    for (const server of servers) {
      const called = apps.filter((app) => app.server === server.name);
      this.#servers[server.name] = new ReplayServer(server, called);
    }
    this.client = createClient({
      agent: agent()
        .onConnect(({ client }) => void (this.#toClient = client))
        .onRequest('initialize', () => ({
          protocolVersion: PROTOCOL_VERSION,
          agentInfo: { name: 'recording', title: recording.agent, version: VERSION },
          agentCapabilities: { mcpCapabilities: { acp: true, http: false } },
        }))
        // With the stable SDK's own parser, MCP-over-ACP declarations would be refused.
        .onRequest('session/new', Object, () => ({ sessionId: SESSION_ID }))
        .onRequest('session/prompt', async ({ client }) => {
          await client.notify('session/update', { sessionId: SESSION_ID, update: NO_ANSWER });
          return { stopReason: 'end_turn' };
        })
        .onNotification('session/cancel', () => this.pause()),
    });
  }

  get servers(): Servers {
    return this.#servers;
  }

  [Symbol.asyncIterator](): AsyncIterator<PlayerState> {
    return this.#store[Symbol.asyncIterator]();
  }

  /** Begins to play. With `apps`, each App opens with its recorded view state and storage. */
  start(session: Session, apps?: AppHost): void {
    apps?.subscribe(({ calls }) => {
      const step = this.#recording.steps[this.getSnapshot().position];
      const { viewState, storage } = (step && 'app' in step && step.app) || {};
      const call = calls.at(-1);
      const fresh = call?.status === 'streaming' || call?.status === 'running';
      if (viewState && fresh && call.viewState === undefined) apps.setViewState(call.id, viewState);
      else if (storage && fresh && !call.storage) apps.setStorage(call.id, storage);
    });
    this.play();
    this.#run(session).catch((error: unknown) => {
      if (!this.#closed) console.error(error);
    });
  }

  play(): void {
    if (this.getSnapshot().status === 'paused') this.#store.patch({ status: 'playing' });
  }

  pause(): void {
    if (this.getSnapshot().status === 'playing') this.#store.patch({ status: 'paused' });
  }

  /** Finishes one more step at once, and stays paused. */
  step(): void {
    const { status, position } = this.getSnapshot();
    this.#skipWaitsUntil = Math.max(this.#skipWaitsUntil, position) + 1;
    if (status !== 'ended') this.#store.patch({ status: 'paused' });
  }

  /** A new player at the start of the same recording. */
  restarted(): Player {
    return new Player(this.#recording);
  }

  close(): void {
    this.#closed = true;
    this.client.close();
    this.#store.patch({ status: 'ended' });
    this.#store.end();
  }

  async #run(session: Session): Promise<void> {
    const client = this.#toClient as AgentContext;
    const { title, steps } = this.#recording;
    const playback = {
      client,
      sessionId: session.id,
      servers: this.#servers,
      wait: (ms: number) => this.#wait(ms),
    };
    const update = { sessionUpdate: 'session_info_update', title } as const;
    await client.notify('session/update', { sessionId: session.id, update });
    for (const [index, step] of steps.entries()) {
      await this.#wait(0);
      // A visitor's own prompt gets its short answer between two recorded turns.
      if (step.type === 'prompt' && steps[index - 1]?.type === 'end') {
        for await (const { status } of session) if (status !== 'running') break;
      }
      await perform(playback, step);
      this.#store.patch({ position: index + 1 });
    }
    this.#store.patch({ status: 'ended' });
  }

  #wait(ms: number): Promise<void> {
    return new Promise((resolve) => {
      let due = false;
      const check = (): void => {
        const { status, position } = this.getSnapshot();
        const skips = this.#closed || position < this.#skipWaitsUntil;
        if (!skips && !(due && status === 'playing')) return;
        clearTimeout(timer);
        queueMicrotask(() => stop());
        resolve();
      };
      const timer = setTimeout(() => {
        due = true;
        check();
      }, ms);
      const stop = this.subscribe(check);
    });
  }
}

/** Rejects with a `ProblemError` that names the file if it is missing, damaged or from a newer release. */
export async function loadReplay(url: string): Promise<Player> {
  let response: Response;
  try {
    response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
  } catch (error) {
    throw new ProblemError({
      code: 'recording-unavailable',
      message: `The recording ${url} could not be loaded (${messageOf(error)}).`,
      remedy: 'Check the replay URL. A file on another origin needs CORS.',
    });
  }
  const json: unknown = await response.json().catch(() => {
    throw damaged(url, 'it is not valid JSON');
  });
  return new Player(checkRecording(json, url));
}
