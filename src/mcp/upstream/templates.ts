import { messageOf, ProblemError } from '../../transport/problem.js';
import { checkSize, readTemplate } from '../app-template.js';
import { asItems, type Json } from '../protocol.js';
import type { AppTemplate } from '../types.js';
import { inTime, type McpClient } from './mcp-client.js';
import { expiryOf, listAll } from './lists.js';
import { failure } from './problems.js';

/** Beyond this much HTML, the Apps that were read first are dropped from the cache. */
const MAX_CACHED_LENGTH = 64 * 2 ** 20;

interface Cached {
  readonly template: AppTemplate;
  readonly expiresAt: number;
}

/** The Apps of one server, each kept until its `ttlMs` has passed or the resources have changed. */
export class Templates {
  readonly #server: string;
  readonly #connect: () => Promise<McpClient>;
  #cache = new Map<string, Cached>();
  #loading = new Map<string, Promise<AppTemplate>>();
  #listing: ReturnType<typeof listAll> | undefined;
  #listExpiresAt = 0;

  constructor(server: string, connect: () => Promise<McpClient>) {
    this.#server = server;
    this.#connect = connect;
  }

  async get(uri: string, maxBytes?: number): Promise<AppTemplate> {
    const template = await this.#current(uri);
    checkSize(uri, template, maxBytes);
    return template;
  }

  /** A failure is left for the view to meet, when it asks for the App. */
  prefetch(uri: string): void {
    this.#current(uri).catch(() => undefined);
  }

  clear(): void {
    this.#cache = new Map();
    this.#loading = new Map();
    this.#listing = undefined;
  }

  async #current(uri: string): Promise<AppTemplate> {
    const [cached, loading] = [this.#cache.get(uri), this.#loading];
    if (cached && Date.now() < cached.expiresAt) return cached.template;
    const load = loading.get(uri) ?? this.#load(uri).finally(() => loading.delete(uri));
    loading.set(uri, load);
    return load.catch((error: ProblemError) => {
      // While its server cannot be reached, an expired App is better than none.
      if (!cached || error.problem?.code.startsWith('app-')) throw error;
      return cached.template;
    });
  }

  async #load(uri: string): Promise<AppTemplate> {
    const connection = await this.#connect();
    const cache = this.#cache;
    const [entries, result] = await Promise.all([
      this.#entries(connection),
      this.#read(connection, uri),
    ]);
    const items = asItems(result.contents);
    const item = items.find((each) => each.uri === uri) ?? items[0];
    if (!item) throw this.#missing(uri, 'it is empty');
    const template = readTemplate(
      { ...item, uri },
      entries.find((listed) => listed.uri === uri),
    );
    cache.delete(uri);
    cache.set(uri, { template, expiresAt: expiryOf(result) });
    let length = 0;
    for (const [key, kept] of [...cache].reverse()) {
      if ((length += kept.template.html.length) > MAX_CACHED_LENGTH) cache.delete(key);
    }
    return template;
  }

  async #entries(connection: McpClient): Promise<Json[]> {
    if (!this.#listing || Date.now() >= this.#listExpiresAt) {
      this.#listExpiresAt = Infinity;
      // A server need not list its Apps.
      const none = { items: [], expiresAt: Infinity };
      this.#listing = listAll(connection, 'resources').catch(() => none);
    }
    const { items, expiresAt } = await this.#listing;
    this.#listExpiresAt = expiresAt;
    return items;
  }

  #read(connection: McpClient, uri: string): Promise<Json> {
    return connection.request('resources/read', { uri }, inTime()).catch((error: unknown) => {
      throw error instanceof ProblemError ? error : this.#missing(uri, messageOf(error));
    });
  }

  #missing(uri: string, why: string): ProblemError {
    return failure(
      'app-missing',
      `The App ${uri} could not be read from the server “${this.#server}”: ${why.replace(/\.$/, '')}.`,
      'Check that the server has a resource with the URI that the tool names.',
    );
  }
}
