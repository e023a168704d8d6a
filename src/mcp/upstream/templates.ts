import { messageOf, ProblemError } from '../../transport/problem.js';
import { checkSize, readTemplate } from '../app-template.js';
import { asItems, type Json } from '../protocol.js';
import type { AppTemplate } from '../types.js';
import { inTime, listAll, type Connection } from './connection.js';
import { failure } from './problems.js';

/** The Apps of one server, each read once until the server says that its resources have changed. */
export class Templates {
  readonly #server: string;
  readonly #connect: () => Promise<Connection>;
  #cache = new Map<string, Promise<AppTemplate>>();
  #entries: Promise<Json[]> | undefined;

  constructor(server: string, connect: () => Promise<Connection>) {
    this.#server = server;
    this.#connect = connect;
  }

  async get(uri: string, maxBytes?: number): Promise<AppTemplate> {
    const template = await this.#cached(uri);
    checkSize(uri, template, maxBytes);
    return template;
  }

  /** A failure is left for the view to meet, when it asks for the App. */
  prefetch(uri: string): void {
    void this.#cached(uri);
  }

  clear(): void {
    this.#cache = new Map();
    this.#entries = undefined;
  }

  #cached(uri: string): Promise<AppTemplate> {
    const cache = this.#cache;
    let loading = cache.get(uri);
    if (!loading) {
      cache.set(uri, (loading = this.#load(uri)));
      loading.catch(() => cache.delete(uri));
    }
    return loading;
  }

  async #load(uri: string): Promise<AppTemplate> {
    const connection = await this.#connect();
    // A server need not list its Apps.
    const entries = (this.#entries ??= listAll(connection, 'resources').catch(() => []));
    const item = await this.#read(connection, uri);
    const entry = (await entries).find((listed) => listed.uri === uri);
    return readTemplate({ ...item, uri }, entry);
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
