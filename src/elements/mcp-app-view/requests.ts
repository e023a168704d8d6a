import type { ReadResourceResult } from '@modelcontextprotocol/client';
import type { McpUiHostCapabilities } from '@modelcontextprotocol/ext-apps/app-bridge';
import type { AppCall } from '../../apps/types.js';
import type { ContentBlock } from '../../session/state.js';
import type { Session } from '../../session/types.js';
import { RateLimit } from '../../sidecar-worker/bridge/rate-limit.js';
import type { Verdict, ViewApi } from '../../sidecar-worker/bridge/types.js';
import { messageOf } from '../../transport/problem.js';
import { emit } from '../shared/emit.js';
import type { CallSource } from './call-source.js';
import { describe, modalities, toPromptBlock, type Accepted } from './content.js';
import type { Dialogs } from './dialogs.js';
import { fileName, openableUrl, openInNewTab, saveFile } from './outbound.js';
import { limitOf, type Setting } from './settings.js';
import type { Words } from './strings.js';
import type { AppIdentity } from './types.js';

type Params<Name extends keyof ViewApi> = Parameters<ViewApi[Name]>[0];

const refuse = (message: string): Verdict => ({ isError: true, message });
const DECLINED = refuse('The user declined.');
const CANCELLED = refuse('The page declined.');
const NO_CONVERSATION = 'This App is not attached to a conversation.';

export function identify({ server, tool }: AppCall): AppIdentity {
  return { server, tool: tool.name, app: tool.title ?? tool.annotations?.title ?? tool.name };
}

export interface RequestScope {
  readonly element: HTMLElement;
  readonly source: CallSource;
  readonly setting: Setting;
  readonly dialogs: Dialogs;
  readonly t: Words;
  justActed(): Promise<boolean>;
  /** The conversation is hidden behind the App. */
  isCovering(): boolean;
}

/** Decides on what an App asks of the conversation, the page and the user. It outlives the App's reloads. */
export class Requests {
  readonly #scope: RequestScope;
  #messages?: { perMinute: number; limit: RateLimit };
  #context?: { callId: string; content: ContentBlock[]; givenTo?: Session };

  constructor(scope: RequestScope) {
    this.#scope = scope;
  }

  /** Only what will work is advertised. */
  capabilities(): McpUiHostCapabilities {
    const { setting, source } = this.#scope;
    const attached = source.target.link !== undefined;
    const content = modalities(this.#accepted);
    return {
      openLinks: {},
      downloadFile: {},
      logging: {},
      serverTools: { listChanged: true },
      serverResources: { listChanged: true },
      viewState: { maxBytes: limitOf(setting, 'viewStateBytes') },
      ...(attached && { updateModelContext: { ...content, structuredContent: {} } }),
      ...(attached && setting('appMessages') !== 'off' && { message: content }),
      ...(setting('sampling') && { sampling: {} }),
    };
  }

  async authorize(call: Params<'authorize'>, signal: AbortSignal): Promise<boolean> {
    const { link } = this.#scope.source.target;
    const policy = link?.getSnapshot().client?.policy ?? Reflect.get(link?.element ?? {}, 'policy');
    // A policy holds from the start, even for a canvas that is up before its conversation.
    const session = this.#session ?? (policy ? (await link!.ready()).session : undefined);
    const { name, input, readOnly } = call;
    const { server } = this.#identity;
    const kind = readOnly ? 'read' : 'other';
    return session?.authorize({ source: 'app', server, name, input, kind }, signal) ?? true;
  }

  async message(params: Params<'message'>, signal: AbortSignal): Promise<Verdict> {
    const { element, source, setting, dialogs, t, justActed, isCovering } = this.#scope;
    const { link } = source.target;
    const rule = setting('appMessages') ?? 'gesture';
    const identity = this.#identity;
    if (params.content.length === 0) return refuse('The message is empty.');
    const acted = rule === 'gesture' && (await justActed());

    const everything = { image: true, audio: true, embeddedContext: true };
    const offered = params.content.flatMap((block) => toPromptBlock(block, everything) ?? []);
    const detail = { ...identity, content: offered };
    if (!emit(element, 'mcp-app-message', detail, { cancelable: true })) return CANCELLED;
    if (!link) return refuse(NO_CONVERSATION);
    if (rule === 'off') return refuse('This page does not take messages from Apps.');
    const overLimit = this.#countMessage();
    if (overLimit) return overLimit;

    const text = describe(offered);
    if (rule !== 'send' && !acted) {
      const question = { title: t('app.confirmMessage', { ...identity }), action: t('app.send') };
      if (!(await dialogs.confirm({ ...question, detail: text }, signal))) return DECLINED;
    }
    const session = this.#session ?? (await link.ready()).session;
    const blocks = params.content.map((block) => toPromptBlock(block, this.#accepted));
    const untaken = params.content[blocks.indexOf(undefined)];
    if (untaken) return refuse(`The agent does not take ${untaken.type} content.`);

    this.shareContext();
    // The App hears that its message is queued. The turn may take minutes.
    session
      .prompt(blocks as ContentBlock[], { origin: { app: identity.app } })
      .catch((error: unknown) => dialogs.notify(messageOf(error)));
    if (isCovering()) dialogs.notify(t('app.sent', { text }));
    return {};
  }

  /** Leaves out what the agent cannot take: the rest is still worth knowing. */
  setModelContext({ content = [], structuredContent }: Params<'setModelContext'>): void {
    const { source } = this.#scope;
    if (!source.target.link) throw new Error(NO_CONVERSATION);
    const blocks = content.flatMap((block) => toPromptBlock(block, this.#accepted) ?? []);
    if (structuredContent) blocks.push({ type: 'text', text: JSON.stringify(structuredContent) });
    this.#context = { callId: source.call!.id, content: blocks };
    this.shareContext();
  }

  /** Gives the latest context to the conversation, once. A canvas can be older than its conversation. */
  shareContext(): void {
    const [context, session] = [this.#context, this.#session];
    if (!context || !session || context.givenTo === session) return;
    const { call, target } = this.#scope.source;
    if (context.callId !== call?.id || (target.callId && call.sessionId !== session.id)) return;
    context.givenTo = session;
    const { callId, content } = context;
    session.setContext(callId, content.length ? { label: this.#identity.app, content } : undefined);
  }

  async openLink(text: string, signal: AbortSignal): Promise<Verdict> {
    const { element, dialogs, t, justActed } = this.#scope;
    const url = openableUrl(text);
    if (!url) return refuse('Only http, https and mailto links can be opened.');
    const identity = this.#identity;
    if (!emit(element, 'mcp-app-open-link', { ...identity, url }, { cancelable: true })) {
      return CANCELLED;
    }
    // Opening a tab uses up the gesture, so one click opens one tab.
    if (!(await justActed()) || !navigator.userActivation.isActive) {
      const question = { title: t('app.confirmLink', { ...identity }), action: t('app.open') };
      if (!(await dialogs.confirm({ ...question, detail: url }, signal))) return DECLINED;
    }
    openInNewTab(url);
    return {};
  }

  /** A web link is left to the browser: fetched here, it would carry the page's credentials. */
  async download({ contents }: Params<'download'>, signal: AbortSignal): Promise<Verdict> {
    const { source, dialogs, t } = this.#scope;
    if (contents.length === 0) return refuse('There is nothing to download.');
    const identity = this.#identity;
    const names = contents.map((item) =>
      item.type === 'resource'
        ? fileName(item.resource.uri)
        : (openableUrl(item.uri) ?? fileName(item.uri)),
    );
    const question = {
      title: t('app.confirmDownload', { ...identity }),
      action: t('app.download'),
    };
    if (!(await dialogs.confirm({ ...question, detail: names.join('\n') }, signal)))
      return DECLINED;

    for (const item of contents) {
      if (item.type === 'resource') saveFile(item.resource);
      else if (openableUrl(item.uri)) openInNewTab(item.uri);
      else {
        const { uri } = item;
        const { sidecar } = source.apps!;
        const read = await sidecar.appRequest(identity.server, 'resources/read', { uri }, signal);
        const [file] = (read as ReadResourceResult).contents;
        if (!file) return refuse(`The resource ${uri} is empty.`);
        saveFile({ ...file, uri });
      }
    }
    return {};
  }

  sample(params: Params<'sample'>, signal: AbortSignal): ReturnType<ViewApi['sample']> {
    const handler = this.#scope.setting('sampling');
    if (!handler) throw new Error('This page does not offer sampling.');
    return handler(params, { ...this.#identity, signal });
  }

  log({ level, logger, data }: Params<'log'>): void {
    emit(this.#scope.element, 'mcp-app-log', { ...this.#identity, level, logger, data });
  }

  #countMessage(): Verdict | undefined {
    const { setting, dialogs, t } = this.#scope;
    const perMinute = limitOf(setting, 'messagesPerMinute');
    if (this.#messages?.perMinute !== perMinute) {
      this.#messages = { perMinute, limit: new RateLimit(perMinute, 60_000) };
    }
    if (this.#messages.limit.take()) return undefined;
    dialogs.notify(t('app.tooManyMessages', { ...this.#identity, count: perMinute }));
    return refuse(`An App may send ${perMinute} messages a minute (messagesPerMinute).`);
  }

  get #identity(): AppIdentity {
    return identify(this.#scope.source.call!);
  }

  get #session(): Session | undefined {
    return this.#scope.source.target.link?.getSnapshot().session;
  }

  get #accepted(): Accepted {
    return this.#scope.source.target.link?.getSnapshot().client?.getSnapshot().capabilities ?? {};
  }
}
