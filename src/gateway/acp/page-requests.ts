import { toolError } from '../../mcp/protocol.js';
import { requestCancelled } from '../../transport/json-rpc.js';
import type { Params } from '../../transport/json-rpc.js';
import { outcomeLost } from '../problems.js';
import type { Page } from './page.js';
import { pageAway } from './unattended.js';

export const MCP_MESSAGE = 'mcp/message';
export const PERMISSION = 'session/request_permission';
const QUESTIONS = [PERMISSION, 'elicitation/create'];
/** Whatever is not listed, a vendor's request included, may have an effect. */
const HARMLESS = [
  ...QUESTIONS,
  MCP_MESSAGE,
  'fs/read_text_file',
  'terminal/output',
  'terminal/wait_for_exit',
  'terminal/kill',
  'terminal/release',
];

/** The conversation that a request belongs to. */
export interface Asker {
  readonly holder: Page | undefined;
  /** The holder, once it can be asked things. */
  readonly audience: Page | undefined;
  readonly status: { asking(answer: Promise<unknown>): unknown };
}

export interface PageRequest {
  method: string;
  params: Params;
  /** Absent when the request names no session. */
  conversation?: Asker;
  signal: AbortSignal;
  /** Takes the page's notifications about an MCP request. */
  notify?(params: Params): void;
}

interface PendingPageRequest extends PageRequest {
  resolve(result: unknown): void;
  reject(error: unknown): void;
  /** The last page that it went to. */
  sent?: { page: Page; withdrawal: AbortController };
  /** Set if it does not wait for a page. Called when there is none. */
  unanswered?(): void;
  /** Runs while no page has it. */
  deadline?: NodeJS.Timeout;
}

/** Questions for the user wait as long as their turn, as a vendor's request may be one. */
const waitsBriefly = ({ method, params }: PageRequest): boolean =>
  method === MCP_MESSAGE
    ? params.method !== 'subscriptions/listen'
    : /^(fs|terminal)\//.test(method);

export const isToolCall = ({ method, params }: PageRequest): boolean =>
  method === MCP_MESSAGE && params.method === 'tools/call';

/** An agent's requests to its page. They wait while it is away, and nothing with an effect runs twice. */
export class PageRequests {
  readonly #open = new Set<PendingPageRequest>();
  readonly #route: (ask: PageRequest) => Page | undefined;

  readonly #waitMs: number;

  /** `waitMs` is how long a request that is not a question waits for a page. */
  constructor(route: (ask: PageRequest) => Page | undefined, waitMs: number) {
    this.#route = route;
    this.#waitMs = waitMs;
  }

  add(request: PageRequest): Promise<unknown> {
    return this.#add(request, (ask) => ask);
  }

  /** Asks only a page that is there now. Resolves with undefined if none is, or if it goes first. */
  offer(request: PageRequest): Promise<{ result: unknown; page: Page } | undefined> {
    const offered = this.#add(request, (ask) => {
      const own: PendingPageRequest = {
        ...ask,
        resolve: (result) => ask.resolve({ result, page: own.sent?.page }),
        unanswered: () => ask.resolve(undefined),
      };
      return own;
    });
    return offered as ReturnType<PageRequests['offer']>;
  }

  #add(
    request: PageRequest,
    adapt: (ask: PendingPageRequest) => PendingPageRequest,
  ): Promise<unknown> {
    const { signal } = request;
    if (signal.aborted) return Promise.reject(requestCancelled());
    let cancel: () => void;
    const answer = new Promise((resolve, reject) => {
      const ask = adapt({ ...request, resolve, reject });
      cancel = () => this.#drop(ask).reject(requestCancelled());
      signal.addEventListener('abort', cancel);
      this.#open.add(ask);
      this.#deliver(ask);
    }).finally(() => signal.removeEventListener('abort', cancel));
    if (QUESTIONS.includes(request.method)) request.conversation?.status.asking(answer);
    return answer;
  }

  /** Call it whenever a page comes or goes. */
  deliver(): void {
    for (const ask of this.#open) this.#deliver(ask);
  }

  /** Passes on a page's `mcp/message` notification, if it belongs to a request that it was sent. */
  notify(page: Page, params: Params): void {
    for (const ask of this.#open) {
      const { serverId, requestId } = ask.params;
      const same = serverId === params.serverId && requestId === params.requestId;
      if (same && ask.sent?.page === page) ask.notify?.(params);
    }
  }

  /** A client must do this after a cancel, but its socket may drop first. */
  cancelPermissions(sessionIds: (id: unknown) => boolean): void {
    for (const ask of this.#open) {
      if (ask.method !== PERMISSION || !sessionIds(ask.params.sessionId)) continue;
      this.#drop(ask).resolve({ outcome: { outcome: 'cancelled' } });
    }
  }

  /** Fails the requests of one conversation, or all. */
  fail(error: Error, conversation?: Asker): void {
    for (const ask of this.#open) {
      if (!conversation || ask.conversation === conversation) this.#drop(ask).reject(error);
    }
  }

  #drop(ask: PendingPageRequest): PendingPageRequest {
    this.#open.delete(ask);
    ask.sent?.withdrawal.abort();
    clearTimeout(ask.deadline);
    return ask;
  }

  #deliver(ask: PendingPageRequest): void {
    const { method, conversation, sent } = ask;
    if (sent?.page.present && !sent.withdrawal.signal.aborted) {
      const moved = conversation && conversation.holder !== sent.page;
      if (!moved || !(QUESTIONS.includes(method) || ask.unanswered)) return;
      sent.withdrawal.abort();
    }
    const page = this.#route(ask);
    if (ask.unanswered && (sent || !page)) return this.#drop(ask).unanswered?.();
    if (!page) return this.#awaitPage(ask);
    if (sent && isToolCall(ask)) {
      // The instance that got it knows whether it ran, and answers a repeat without running it.
      if (page.instance === undefined || page.instance !== sent.page.instance) {
        return this.#refuse(ask, outcomeLost());
      }
    } else if (sent && !HARMLESS.includes(method)) return this.#refuse(ask, outcomeLost());
    this.#send(ask, page);
  }

  #awaitPage(ask: PendingPageRequest): void {
    if (!waitsBriefly(ask)) return;
    const mayHaveRun = ask.sent && (isToolCall(ask) || !HARMLESS.includes(ask.method));
    const expire = (): void =>
      this.#refuse(ask, mayHaveRun ? outcomeLost() : pageAway(this.#waitMs));
    ask.deadline ??= setTimeout(expire, this.#waitMs);
  }

  /** A tool call gets a tool error, which the model reads. */
  #refuse(ask: PendingPageRequest, reason: Error): void {
    if (isToolCall(ask)) this.#drop(ask).resolve({ result: toolError(reason.message) });
    else this.#drop(ask).reject(reason);
  }

  #send(ask: PendingPageRequest, page: Page): void {
    const withdrawal = new AbortController();
    ask.sent = { page, withdrawal };
    clearTimeout(ask.deadline);
    ask.deadline = undefined;
    const stands = (): boolean => !withdrawal.signal.aborted && this.#open.delete(ask);
    page.peer.request(ask.method, ask.params, withdrawal.signal).then(
      (result) => stands() && ask.resolve(result),
      (error: unknown) => !page.closed && stands() && ask.reject(error),
    );
  }
}
