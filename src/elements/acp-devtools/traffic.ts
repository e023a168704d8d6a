import type { AuditRecord } from '../../session/types.js';
import { isRecord } from '../../transport/checks.js';

export const CHANNELS = ['acp', 'mcp', 'app', 'audit'] as const;
export type Channel = (typeof CHANNELS)[number];

export interface TrafficRow {
  readonly time: number;
  readonly direction?: 'in' | 'out';
  readonly name: string;
  /** What tells it from others of its name, such as the tool or the time that an answer took. */
  readonly note: string;
  readonly failed: boolean;
  /** The message as indented JSON, shortened. Rows keep no reference to the message. */
  readonly json: string;
}

const ROWS = 1000;
const STRING_LENGTH = 2000;
const JSON_LENGTH = 20_000;

function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}… (${text.length} characters)` : text;
}

function toJson(message: unknown): string {
  const shorten = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? clip(value, STRING_LENGTH) : value;
  try {
    return clip(JSON.stringify(message, shorten, 2) ?? '', JSON_LENGTH);
  } catch (error) {
    // A frame can post what JSON cannot hold.
    return String(error);
  }
}

function subjectOf(params: unknown): unknown {
  if (!isRecord(params)) return undefined;
  if (isRecord(params.update)) return params.update.sessionUpdate;
  return params.name ?? params.uri ?? params.method;
}

/** The latest messages of each channel, each answer named after its request. */
export class Traffic {
  readonly rows: Record<Channel, TrafficRow[]> = { acp: [], mcp: [], app: [], audit: [] };
  readonly #requests = new Map<string, { name: string; time: number }>();

  addMessage(channel: Channel, direction: 'in' | 'out', message: unknown, server?: string): void {
    const { id, method, params, error } = isRecord(message)
      ? message
      : ({} as Record<string, unknown>);
    const time = Date.now();
    const asking = typeof method === 'string';
    const key = [channel, server, asking === (direction === 'out'), id].join();
    const request = asking ? undefined : this.#requests.get(key);
    this.#requests.delete(key);
    if (asking && id !== undefined) this.#requests.set(key, { name: method, time });
    if (this.#requests.size > ROWS) this.#requests.delete(this.#requests.keys().next().value ?? '');
    const outcome = asking ? subjectOf(params) : error ? 'error' : 'result';
    const notes = [server, outcome, request && `${time - request.time} ms`];
    this.#add(channel, {
      time,
      direction,
      name: asking ? method : (request?.name ?? ''),
      note: notes.filter((note) => typeof note === 'string').join(' · '),
      failed: Boolean(error),
      json: toJson(message),
    });
  }

  addAudit(record: AuditRecord): void {
    const { time, request, outcome, by } = record;
    const note = `${outcome} · ${by} · ${request.source}`;
    const failed = outcome === 'denied';
    this.#add('audit', { time, name: request.title, note, failed, json: toJson(record) });
  }

  clear(): void {
    for (const channel of CHANNELS) this.rows[channel] = [];
  }

  #add(channel: Channel, row: TrafficRow): void {
    if (this.rows[channel].push(row) > ROWS) this.rows[channel].shift();
  }
}
