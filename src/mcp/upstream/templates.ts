import { messageOf, ProblemError } from '../../transport/problem.js';
import { APP_MIME_TYPE, isAppType } from '../app-metadata.js';
import { asItems, asJson, type Json } from '../protocol.js';
import type { AppTemplate } from '../types.js';
import { inTime, listAll, type Connection } from './connection.js';
import { failure } from './problems.js';

const MAX_BYTES = 16 * 1024 * 1024;

interface Loaded {
  template: AppTemplate;
  bytes: number;
}

/** The Apps of one server, each read once until the server says that its resources have changed. */
export class Templates {
  readonly #server: string;
  readonly #connect: () => Promise<Connection>;
  #cache = new Map<string, Promise<Loaded>>();
  #entries: Promise<Json[]> | undefined;

  constructor(server: string, connect: () => Promise<Connection>) {
    this.#server = server;
    this.#connect = connect;
  }

  async get(uri: string, maxBytes = MAX_BYTES): Promise<AppTemplate> {
    const { template, bytes } = await this.#cached(uri);
    if (bytes <= maxBytes) return template;
    throw failure(
      'app-too-large',
      `The App ${uri} has ${bytes} bytes of HTML, and the limit is ${maxBytes}.`,
      'Make the App smaller, or raise `appSandbox.limits.htmlBytes`.',
    );
  }

  /** A failure is left for the view to meet, when it asks for the App. */
  prefetch(uri: string): void {
    void this.#cached(uri);
  }

  clear(): void {
    this.#cache = new Map();
    this.#entries = undefined;
  }

  #cached(uri: string): Promise<Loaded> {
    const cache = this.#cache;
    let loading = cache.get(uri);
    if (!loading) {
      cache.set(uri, (loading = this.#load(uri)));
      loading.catch(() => cache.delete(uri));
    }
    return loading;
  }

  async #load(uri: string): Promise<Loaded> {
    const connection = await this.#connect();
    // A server need not list its Apps.
    const entries = (this.#entries ??= listAll(connection, 'resources').catch(() => []));
    const item = await this.#read(connection, uri);
    const entry = (await entries).find((listed) => listed.uri === uri);
    const mimeType = item.mimeType ?? entry?.mimeType;
    if (!isAppType(mimeType) || !/^\s*text\/html\s*;/i.test(String(mimeType))) {
      throw failure(
        'app-wrong-type',
        `The resource ${uri} has the MIME type ${String(mimeType ?? '(none)')}, so it is not an App.`,
        `Have the server “${this.#server}” serve it as ${APP_MIME_TYPE}.`,
      );
    }
    const html = htmlOf(item);
    if (!html) throw this.#missing(uri, 'it has neither text nor a base64 blob');
    const meta = { ...asJson(asJson(entry?._meta).ui), ...asJson(asJson(item._meta).ui) };
    return { template: { html, meta }, bytes: new TextEncoder().encode(html).length };
  }

  async #read(connection: Connection, uri: string): Promise<Json> {
    const { contents } = await connection
      .request('resources/read', { uri }, inTime())
      .catch((error: unknown) => {
        throw error instanceof ProblemError ? error : this.#missing(uri, messageOf(error));
      });
    const items = asItems(contents);
    const item = items.find((each) => each.uri === uri) ?? items[0];
    if (!item) throw this.#missing(uri, 'it is empty');
    return item;
  }

  #missing(uri: string, why: string): ProblemError {
    return failure(
      'app-missing',
      `The App ${uri} could not be read from the server “${this.#server}”: ${why.replace(/\.$/, '')}.`,
      'Check that the server has a resource with the URI that the tool names.',
    );
  }
}

function htmlOf({ text, blob }: Json): string | undefined {
  if (typeof text === 'string') return text;
  if (typeof blob !== 'string') return undefined;
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(blob), (byte) => byte.charCodeAt(0)));
  } catch {
    return undefined;
  }
}
