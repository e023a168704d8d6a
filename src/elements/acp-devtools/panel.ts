import { html, nothing, type LitElement, type ReactiveController } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import type { Client } from '../../session/types.js';
import { messageOf } from '../../transport/problem.js';
import type { AcpSession } from '../acp-session/acp-session.js';
import { saveFile } from '../mcp-app-view/outbound.js';
import { adopt } from '../shared/adopt.js';
import { ColorScheme } from '../shared/color-scheme.js';
import { controls } from '../shared/controls.js';
import type { ConversationContext, ConversationParts } from '../shared/conversation.js';
import { icon } from '../shared/icon.js';
import { containKeys } from '../shared/keys.js';
import { ConversationFinder } from '../shared/conversation-finder.js';
import { translator, type StringOverrides, type Translate } from '../shared/strings.js';
import { theme } from '../shared/theme.js';
import { devtoolsStrings, type DevtoolsStringKey } from './strings.js';
import { devtoolsStyles } from './styles.js';
import { CHANNELS, Traffic, type Channel, type TrafficRow } from './traffic.js';

const ARROWS = { in: 'M8 3v10m-4-4 4 4 4-4', out: 'M8 13V3M4 7l4-4 4 4' };
const PAGE = 200;
/** Throttles rendering, since a stream brings hundreds of messages a second. */
const REFRESH_MS = 100;
const END_SLACK_PX = 24;

type DevtoolsHost = LitElement & { for?: string; theme?: string; strings?: StringOverrides };

/** The implementation of `<acp-devtools>`, which is loaded on first use. */
export class DevtoolsPanel implements ReactiveController {
  readonly #host: DevtoolsHost;
  readonly #t: Translate<DevtoolsStringKey>;
  readonly #finder: ConversationFinder;
  readonly #traffic = new Traffic();
  readonly #opened = new WeakSet<TrafficRow>();
  #context?: ConversationContext;
  #client?: Client;
  #missing = false;
  #unsubscribe?: () => void;
  #stopClient: (() => void)[] = [];
  #refresh?: ReturnType<typeof setTimeout>;
  #channel: Channel = 'acp';
  #filter = '';
  #shown = PAGE;
  #following = true;
  #failure?: string;

  constructor(host: DevtoolsHost) {
    this.#host = host;
    this.#t = translator(devtoolsStrings, () => host.strings ?? this.#target?.strings);
    this.#finder = new ConversationFinder(host);
    new ColorScheme(host, () => host.theme ?? this.#target?.theme);
    adopt(host.shadowRoot, theme, controls, devtoolsStyles);
    containKeys(host.renderRoot);
    host.addController(this);
  }

  get #target(): AcpSession | undefined {
    return this.#context?.element as AcpSession | undefined;
  }

  hostUpdate(): void {
    const found = this.#host.isConnected ? this.#finder.find(this.#host.for ?? '') : undefined;
    this.#missing = found === 'missing';
    this.#watch(typeof found === 'object' ? found : undefined);
  }

  hostUpdated(): void {
    const log = this.#host.renderRoot.querySelector('.s-log');
    if (log && this.#following) log.scrollTop = log.scrollHeight;
  }

  hostDisconnected(): void {
    this.#finder.stop();
    this.#watch(undefined);
  }

  render(): unknown {
    const t = this.#t;
    const filter = this.#filter.toLowerCase();
    const rows = this.#traffic.rows[this.#channel].filter(
      ({ name, note, json }) => !filter || `${name} ${note} ${json}`.toLowerCase().includes(filter),
    );
    const said = this.#missing
      ? t('devtools.noTarget', { id: this.#host.for ?? '' })
      : t(filter ? 'devtools.noMatch' : 'devtools.empty');
    const scrolled = ({ currentTarget }: Event): void => {
      const { scrollHeight, scrollTop, clientHeight } = currentTarget as Element;
      this.#following = scrollHeight - scrollTop - clientHeight < END_SLACK_PX;
    };
    return html`<div class="s-panel" part="panel" role="group" aria-label=${t('devtools.label')}>
      ${this.#renderBar()}
      ${this.#failure ? html`<div class="s-said" role="alert">${this.#failure}</div>` : nothing}
      <div class="s-log" part="log" tabindex="0" @scroll=${scrolled}>
        ${rows.length === 0 ? html`<div class="s-said s-muted">${said}</div>` : nothing}
        ${
          rows.length > this.#shown
            ? html`<button
                class="s-quiet"
                @click=${() => this.#change(() => (this.#shown += PAGE))}
              >
                ${t('devtools.earlier')}
              </button>`
            : nothing
        }
        ${repeat(
          rows.slice(-this.#shown),
          (row) => row,
          (row) => this.#renderRow(row),
        )}
      </div>
    </div>`;
  }

  #renderBar(): unknown {
    const t = this.#t;
    const show = (channel: Channel): void => {
      this.#channel = channel;
      this.#shown = PAGE;
      this.#following = true;
    };
    const filter = ({ target }: Event): void =>
      this.#change(() => (this.#filter = (target as HTMLInputElement).value));
    return html`<div class="s-bar">
      ${CHANNELS.map(
        (channel) =>
          html`<button
            class="s-quiet"
            part="tab"
            data-channel=${channel}
            aria-pressed=${channel === this.#channel}
            @click=${() => this.#change(() => show(channel))}
          >
            ${t(`devtools.${channel}`)}
            <span class="s-count">${this.#traffic.rows[channel].length}</span>
          </button>`,
      )}
      <input
        class="s-filter"
        part="filter"
        type="search"
        aria-label=${t('devtools.filter')}
        placeholder=${t('devtools.filter')}
        @input=${filter}
      />
      <button
        class="s-quiet"
        part="clear"
        @click=${() => this.#change(() => this.#traffic.clear())}
      >
        ${t('devtools.clear')}
      </button>
      <button
        class="s-button"
        part="record"
        title=${t('devtools.recordHint')}
        ?disabled=${!this.#target?.session}
        @click=${() => this.#download()}
      >
        <span class="s-red"></span>${t('devtools.record')}
      </button>
    </div>`;
  }

  #renderRow(row: TrafficRow): unknown {
    const { time, direction, name, note, failed, json } = row;
    const toggled = async ({ target }: Event): Promise<void> => {
      const details = target as HTMLDetailsElement;
      if (!details.open) return;
      this.#following = false;
      this.#change(() => this.#opened.add(row));
      await this.#host.updateComplete;
      details.scrollIntoView({ block: 'nearest' });
    };
    return html`<details
      class="s-message"
      part="row"
      dir="ltr"
      ?data-failed=${failed}
      @toggle=${toggled}
    >
      <summary>
        <span class="s-time">${new Date(time).toTimeString().slice(0, 8)}</span>
        ${
          direction
            ? html`<span
                role="img"
                aria-label=${this.#t(`devtools.${direction}`)}
                data-way=${direction}
              >
                ${icon(ARROWS[direction])}
              </span>`
            : nothing
        }
        <span class="s-line s-method">${name}</span>
        <span class="s-line s-grow s-about">${note}</span>
      </summary>
      ${this.#opened.has(row) ? html`<pre class="s-code" tabindex="0">${json}</pre>` : nothing}
    </details>`;
  }

  #change(change: () => unknown): void {
    change();
    this.#host.requestUpdate();
  }

  #watch(context: ConversationContext | undefined): void {
    if (context === this.#context) return;
    this.#unsubscribe?.();
    this.#context = context;
    this.#listen({});
    this.#unsubscribe = context?.subscribe((parts) => this.#change(() => this.#listen(parts)));
  }

  #listen({ client, apps }: ConversationParts): void {
    if (client === this.#client) return;
    for (const stop of this.#stopClient.splice(0)) stop();
    this.#client = client;
    if (!client || !apps) return;
    const traffic = this.#traffic;
    traffic.rows.audit = [];
    for (const record of client.getSnapshot().audit) traffic.addAudit(record);
    this.#stopClient = [
      client.on('audit', (record) => this.#record(() => traffic.addAudit(record))),
      client.on('wire', ({ direction, message }) =>
        this.#record(() => traffic.addMessage('acp', direction, message)),
      ),
      apps.onTraffic(({ channel, direction, message, server }) =>
        this.#record(() => traffic.addMessage(channel, direction, message, server)),
      ),
    ];
  }

  #record(add: () => void): void {
    add();
    if (this.#refresh) return;
    this.#refresh = setTimeout(() => this.#change(() => (this.#refresh = undefined)), REFRESH_MS);
  }

  async #download(): Promise<void> {
    this.#failure = undefined;
    try {
      const json = JSON.stringify(await this.#target?.record());
      saveFile({ uri: 'recording.json', text: json });
    } catch (error) {
      this.#failure = messageOf(error);
    }
    this.#host.requestUpdate();
  }
}
