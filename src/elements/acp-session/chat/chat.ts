import { nothing } from 'lit';
import type { AppHost } from '../../../apps/types.js';
import type { Recording } from '../../../replay/format.js';
import type { Player } from '../../../replay/player.js';
import type { ContentBlock, SessionState, StopReason } from '../../../session/state.js';
import type { Client, Session } from '../../../session/types.js';
import { resourceUriOf } from '../../../mcp/app-metadata.js';
import type { GatewayHello } from '../../../transport/extensions.js';
import { adopt } from '../../shared/adopt.js';
import type { ConversationParts } from '../../shared/conversation.js';
import { emit } from '../../shared/emit.js';
import { translator, type Translate } from '../../shared/strings.js';
import { transcriptStyles } from '../../transcript/transcript.js';
import type { AcpSession } from '../acp-session.js';
import type { Shell } from '../shell.js';
import type { Commands } from './commands.js';
import { Connection } from './connection.js';
import { lazy } from './lazy.js';
import { Menus } from './menus.js';
import { Permissions } from './permissions.js';
import { Problems } from './problems.js';
import { REGIONS } from './regions.js';
import { Settings } from './settings.js';
import type { Source } from './source.js';
import { Stage } from './stage.js';
import { chatStrings, type ChatStringKey } from './strings.js';
import { chatStyles } from './styles/chat.js';

export { openSource } from './source.js';

/** What the user has chosen, and what else must outlast one chat. */
export interface Choices {
  /** The agent that was picked; empty for the gateway's default. */
  agent?: string;
  /** Kept, so that there is a way back from an agent that does not start. */
  agents?: GatewayHello['agents'];
  /** The user has left the recording for the agent. */
  live?: boolean;
  player?: Player;
}

/** What is shown outside the transcript. A chunk of text changes none of it, and so renders nothing here. */
const SHOWN = [
  ...['status', 'problem', 'title', 'queue', 'context', 'permissions', 'plans'],
  ...['commands', 'modes', 'modeId', 'configOptions', 'usage'],
] as (keyof SessionState)[];

const LEAVE_MS = 500;

const commands = lazy(() => import('./commands.js'));

/** The working element, for one client: joins its state to the page's events and to what is shown. */
export class Chat {
  readonly shell: Shell;
  readonly element: AcpSession;
  readonly client: Client;
  readonly apps: AppHost;
  readonly player: Player | undefined;
  readonly t: Translate<ChatStringKey>;
  readonly connection: Connection;
  readonly settings: Settings;
  readonly problems = new Problems(this);
  readonly permissions = new Permissions(this);
  readonly menus = new Menus(this);
  readonly stage = new Stage(this);
  readonly #source: Source;
  readonly #stops: (() => void)[] = [];
  #commands?: Commands;
  #stopSession?: () => void;
  /** It is on its way out, and what it closes is no news to the user or the page. */
  #leaving = false;
  #closed = false;

  constructor(shell: Shell, source: Source) {
    const { element } = shell;
    this.shell = shell;
    this.element = element;
    this.#source = source;
    this.client = source.client;
    this.apps = source.apps;
    this.player = source.player;
    this.t = translator(chatStrings, () => element.strings);
    this.settings = new Settings(this);
    this.connection = new Connection(this.client, {
      cwd: () => element.cwd || undefined,
      first: () => this.#first(),
      leaving: () => this.stage.teardown(),
      opened: (session) => this.#opened(session),
      changed: () => this.changed(),
    });
  }

  get state(): SessionState | undefined {
    return this.connection.session?.getSnapshot();
  }

  /** False while a conversation that may have a history is on its way, so that the greeting does not flash. */
  get empty(): boolean {
    const { state, connection } = this;
    if (!state) return !(connection.status === 'connecting' && this.#first().id);
    return state.timeline.length === 0 && this.stage.calls.length === 0;
  }

  /** Something waits for the user's answer. */
  get asking(): boolean {
    return this.permissions.shown.length + this.client.getSnapshot().elicitations.length > 0;
  }

  /** The completion of slash commands, from the first slash on. */
  get commands(): Commands | undefined {
    const wanted = this.shell.draft.text.startsWith('/') && this.state?.commands.length;
    const module = wanted ? commands(this) : undefined;
    return (this.#commands ??= module && new module.Commands(this));
  }

  /** Some server has a tool with an App. */
  get hasApps(): boolean {
    return this.apps.getSnapshot().servers.some(({ tools }) => tools.some(resourceUriOf));
  }

  get agentName(): string {
    const { agent, gateway } = this.client.getSnapshot();
    const listed = gateway?.agents.find(({ name }) => name === gateway.agent);
    const titled = listed && listed.title !== listed.name ? listed.title : undefined;
    return titled ?? agent?.title ?? agent?.name ?? this.shell.t('session.label');
  }

  start(): void {
    const { client, apps, element, shell } = this;
    this.settings.follow();
    shell.parts.set({ client, apps });
    this.#stops.push(
      client.attend(),
      client.subscribe(({ gateway }) => {
        shell.choices.agents = gateway?.agents ?? shell.choices.agents;
        this.changed();
      }),
      apps.subscribe(() => {
        this.stage.appsChanged();
        this.changed();
      }),
      client.on('update', ({ session, ...detail }) => {
        if (this.connection.owns(session)) emit(element, 'acp-update', detail);
      }),
      client.on('turn-end', ({ session, ...detail }) => {
        if (this.#leaving || !this.connection.owns(session)) return;
        this.stage.draw();
        if (detail.problem) this.problems.report(detail);
        emit(element, 'acp-turn-end', detail);
      }),
      client.on('problem', (problem) => {
        if (problem.code === 'bad-update') emit(element, 'acp-error', problem);
        else this.problems.report({ problem });
      }),
      this.player?.subscribe(() => this.changed()) ?? (() => {}),
    );
    this.connection.current().catch(() => undefined);
  }

  changed(): void {
    if (this.#leaving) return;
    this.shell.changed();
    this.problems.announce();
  }

  /** The element is about to render. */
  follow(): void {
    if (!this.#leaving) this.settings.follow();
    adopt(this.element.shadowRoot, transcriptStyles, chatStyles);
    this.stage.schedule();
  }

  render(region: keyof typeof REGIONS): unknown {
    return this.#leaving && region === 'cards' ? nothing : REGIONS[region](this);
  }

  async connect(): Promise<void> {
    this.problems.clear();
    await this.connection.current();
  }

  async parts(): Promise<Required<ConversationParts>> {
    const session = this.connection.session ?? (await this.connection.current());
    return { client: this.client, apps: this.apps, session };
  }

  async prompt(session: Session, content: readonly ContentBlock[]): Promise<StopReason> {
    this.problems.clear();
    this.stage.scrollToEnd();
    try {
      return await session.prompt(content);
    } catch (error) {
      this.problems.report(error);
      throw error;
    }
  }

  /** The Stop button. What the user had queued goes back into the composer. */
  stop(): void {
    for (const { content, origin } of this.state?.queue ?? []) {
      if (!origin) this.shell.draft.restore(content);
    }
    this.element.cancel();
    this.element.focus();
  }

  async open(id?: string): Promise<void> {
    if (this.player) await (await this.shell.restart()).connect();
    else await this.connection.open(id);
  }

  /** Opens a conversation for the user: the one with this id, or a new one. */
  choose(id?: string): void {
    void this.problems.attempt(() => this.open(id));
  }

  switchAgent(agent: string): void {
    void this.shell.restart({ agent });
  }

  attach(files: readonly File[]): void {
    void this.problems.attempt(async () => {
      const [{ attach }] = await Promise.all([import('./attachments.js'), this.client.connect()]);
      await attach(this, files);
    });
  }

  async record(): Promise<Recording> {
    const [{ record }, parts] = await Promise.all([
      import('../../../replay/record.js'),
      this.parts(),
    ]);
    return record(parts);
  }

  /** Gives way to another chat in the same element. */
  async leave(): Promise<void> {
    this.#leaving = true;
    await this.stage.teardown();
    const ending = this.#source.borrowed ? undefined : this.connection.end();
    // An agent that hangs must not hold the user here.
    await Promise.race([ending, new Promise((resolve) => setTimeout(resolve, LEAVE_MS))]);
    this.close();
  }

  /** A gateway keeps the running turn for the element that comes next. */
  close(): void {
    if (this.#closed) return;
    this.#closed = this.#leaving = true;
    this.#stopSession?.();
    this.stage.close();
    this.shell.parts.set({});
    // In this order, or the requests that wait would be denied on the way out.
    this.#source.close();
    for (const stop of this.#stops) stop();
  }

  #first(): { id?: string; remembered: boolean } {
    const { element, shell } = this;
    const { agent = '', sessionId } = shell.memory.record;
    if (this.player || agent !== (shell.choices.agent ?? '')) return { remembered: false };
    return { id: element.sessionId || sessionId, remembered: !element.sessionId };
  }

  #opened(session: Session): void {
    const { client, apps, shell, player } = this;
    if (this.#leaving) return;
    const { connectionId } = client;
    if (!player)
      shell.memory.save({ connectionId, agent: shell.choices.agent, sessionId: session.id });
    shell.parts.set({ client, apps, session });
    this.#stopSession?.();
    let seen: SessionState | undefined;
    this.#stopSession = session.subscribe((state) => {
      const before = seen;
      seen = state;
      this.stage.scheduleAfterRest();
      if (state.permissions !== before?.permissions) this.permissions.offer(session);
      const begun = before?.timeline.length === 0 && state.timeline.length > 0;
      if (begun || SHOWN.some((key) => state[key] !== before?.[key])) this.changed();
    });
    this.stage.reset();
    player?.start(session, apps);
  }
}
