import type { ReadResourceResult } from '@modelcontextprotocol/client';
import type { McpUiHostCapabilities } from '@modelcontextprotocol/ext-apps/app-bridge';
import type { AppCall } from '../../apps/types.js';
import type { ContentBlock } from '../../session/state.js';
import type { Session } from '../../session/types.js';
import { RateLimit } from '../../sidecar-worker/bridge/rate-limit.js';
import type { Verdict, ViewApi } from '../../sidecar-worker/bridge/types.js';
import { sameJson } from '../../transport/checks.js';
import { messageOf } from '../../transport/problem.js';
import { emit } from '../shared/emit.js';
import type { CallSource } from './call-source.js';
import { describe, modalities, toPromptBlock, type Accepted } from './content.js';
import type { Dialogs } from './dialogs.js';
import { fileName, openableUrl, openInNewTab, saveFile } from './outbound.js';
import { limitOf, type Setting } from './settings.js';
import type { ViewStringKey, Words } from './strings.js';
import type { AppIdentity } from './types.js';

type Params<Name extends keyof ViewApi> = Parameters<ViewApi[Name]>[0];

const refuse = (message: string): Verdict => ({ isError: true, message });
const DECLINED = refuse('The user declined.');
const CANCELLED = refuse('The page declined.');
const NO_CONVERSATION = 'This App is not attached to a conversation.';

/** The same message again within this time of a click is the second half of a double click. */
const DOUBLE_CLICK_MS = 800;
const MAX_SHOWN_URL = 80;

/** The requests whose failure the user would otherwise take for a dead button, or not notice. */
const FAILURE_NOTICES = new Map<string, ViewStringKey>([
  ['tools/call', 'app.callFailed'],
  ['ui/message', 'app.messageRefused'],
  ['ui/set-view-state', 'app.saveFailed'],
  ['ui/download-file', 'app.downloadFailed'],
]);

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
export class AppRequestHandler {
  readonly #scope: RequestScope;
  #messages?: { perMinute: number; limit: RateLimit };
  #lastMessage?: { content: unknown; context: unknown; at: number; verdict: Promise<Verdict> };
  #context?: { callId: string; content: ContentBlock[]; givenTo?: Session };

  constructor(scope: RequestScope) {
    this.#scope = scope;
  }

  /** Only what will work is advertised. */
  capabilities(): McpUiHostCapabilities {
    const { setting, source } = this.#scope;
    const attached = source.target.context !== undefined;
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
    const { context } = this.#scope.source.target;
    const policy =
      context?.getSnapshot().client?.policy ?? Reflect.get(context?.element ?? {}, 'policy');
    // A policy holds from the start, even for a canvas that is up before its conversation.
    const session = this.#session ?? (policy ? (await context!.ready()).session : undefined);
    const { name, input, readOnly } = call;
    const { server } = this.#identity;
    const kind = readOnly ? 'read' : 'other';
    return session?.authorize({ source: 'app', server, name, input, kind }, signal) ?? true;
  }

  /** A double click sends one prompt, and the App gets the same answer for both clicks. */
  async message(params: Params<'message'>, signal: AbortSignal): Promise<Verdict> {
    const { setting, justActed } = this.#scope;
    const at = performance.now();
    const acted = await justActed();
    const [last, context] = [this.#lastMessage, this.#context];
    // Clicks in an App with a dedicated origin cannot be seen from here.
    const clicked = acted || setting('appSandbox')?.dedicatedOrigin;
    if (
      clicked &&
      last &&
      at - last.at < DOUBLE_CLICK_MS &&
      sameJson(last.content, params.content)
    ) {
      const verdict = await last.verdict;
      // The second click may have repeated the context too, which has gone with the first.
      if (!verdict.isError && context && sameJson(context.content, last.context)) {
        this.#session?.setContext(context.callId);
      }
      return verdict;
    }
    const verdict = this.#send(params, acted, signal);
    this.#lastMessage = { content: params.content, context: context?.content, at, verdict };
    if ((await verdict).isError && this.#lastMessage?.verdict === verdict)
      this.#lastMessage = undefined;
    return verdict;
  }

  async #send(params: Params<'message'>, acted: boolean, signal: AbortSignal): Promise<Verdict> {
    const { element, source, setting, dialogs, t, isCovering } = this.#scope;
    const refuseMessage = (reason: string): Verdict => this.#refuseWithNotice('ui/message', reason);
    const { context } = source.target;
    const rule = setting('appMessages') ?? 'gesture';
    const identity = this.#identity;
    if (params.content.length === 0) return refuseMessage('The message is empty.');

    const everything = { image: true, audio: true, embeddedContext: true };
    const offered = params.content.flatMap((block) => toPromptBlock(block, everything) ?? []);
    const detail = { ...identity, content: offered };
    if (!emit(element, 'mcp-app-message', detail, { cancelable: true })) return CANCELLED;
    // With no conversation the page may well have taken the message from the event.
    if (!context) return refuse(NO_CONVERSATION);
    if (rule === 'off') return refuseMessage('This page does not take messages from Apps.');
    const overLimit = this.#countMessage();
    if (overLimit) return overLimit;

    const text = describe(offered);
    if (rule !== 'send' && !(rule === 'gesture' && acted)) {
      const question = { title: t('app.confirmMessage', { ...identity }), action: t('app.send') };
      if (!(await dialogs.confirm({ ...question, detail: text }, signal))) return DECLINED;
    }
    const session = this.#session ?? (await context.ready()).session;
    const blocks = params.content.map((block) => toPromptBlock(block, this.#accepted));
    const untaken = params.content[blocks.indexOf(undefined)];
    if (untaken) return refuseMessage(`The agent does not take ${untaken.type} content.`);

    this.shareContext();
    // Not awaited: the App is answered once its message is queued, and the turn may take minutes.
    session
      .prompt(blocks as ContentBlock[], { origin: { app: identity.app } })
      .catch((error: unknown) => dialogs.notify(messageOf(error)));
    if (isCovering()) dialogs.notify(t('app.sent', { text }));
    return {};
  }

  /** Drops the blocks that the agent does not accept, and keeps the others. */
  setModelContext({ content = [], structuredContent }: Params<'setModelContext'>): void {
    const { source } = this.#scope;
    if (!source.target.context) throw new Error(NO_CONVERSATION);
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
    const identity = this.#identity;
    if (!url) {
      const shown = text.length > MAX_SHOWN_URL ? `${text.slice(0, MAX_SHOWN_URL)}…` : text;
      dialogs.notify(t('app.linkRefused', { ...identity, url: shown }));
      return refuse('Only http, https and mailto links can be opened.');
    }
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
        const read = await sidecar.appRequest(
          identity.server,
          'resources/read',
          { uri },
          signal,
          source.call?.id,
        );
        const [file] = (read as ReadResourceResult).contents;
        if (!file)
          return this.#refuseWithNotice('ui/download-file', `The resource ${uri} is empty.`);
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

  failed({ method, message }: Params<'failed'>): void {
    const { dialogs, t } = this.#scope;
    const key = FAILURE_NOTICES.get(method);
    if (key) dialogs.notify(t(key, { ...this.#identity, reason: message }));
  }

  /** Refuses, and shows the reason. A refusal by the user or the page's listener needs no notice. */
  #refuseWithNotice(method: string, message: string): Verdict {
    this.failed({ method, message });
    return refuse(message);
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
    return this.#scope.source.target.context?.getSnapshot().session;
  }

  get #accepted(): Accepted {
    return (
      this.#scope.source.target.context?.getSnapshot().client?.getSnapshot().capabilities ?? {}
    );
  }
}
