import { itemSize, type Report } from '../../sandbox/reports.js';
import { isRecord } from '../../transport/checks.js';
import { NO_DIALOGS } from './problems.js';
import { identify, type AppRequestHandler, type RequestScope } from './requests.js';
import { limitOf } from './settings.js';

const MAX_TEXT = 1000;

type Changes = Extract<Report, { type: 'storage' }>['changes'];

const isChange = (change: unknown): change is Changes[number] =>
  Array.isArray(change) &&
  typeof change[0] === 'string' &&
  (typeof change[1] === 'string' || change[1] === null);

/** An App can post anything in a report's place. */
export function parseReport(value: unknown): Report | undefined {
  const { type, text, changes } = isRecord(value) ? value : ({} as Record<string, unknown>);
  if (type === 'static' || type === 'storage-full') return { type };
  if (type === 'storage') {
    return Array.isArray(changes) && changes.every(isChange) ? { type, changes } : undefined;
  }
  const hasText = type === 'alert' || type === 'question' || type === 'fault';
  return hasText && typeof text === 'string' ? { type, text: text.slice(0, MAX_TEXT) } : undefined;
}

type Scope = Pick<RequestScope, 'source' | 'setting' | 'dialogs' | 't'> & {
  requests: AppRequestHandler;
};

/** Acts on what the bootstrap reports from an App's frame. */
export class Reports {
  readonly #scope: Scope;
  #hasExplainedDialogs = false;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  take(report: Exclude<Report, { type: 'static' }>): void {
    if (report.type === 'storage') this.#store(report.changes);
    else if (report.type === 'storage-full') this.#notify('app.storageFull');
    else if (report.type === 'fault') this.warn(report.text);
    else {
      this.#notify(`app.${report.type}`, report.text);
      if (!this.#hasExplainedDialogs) this.warn(NO_DIALOGS);
      this.#hasExplainedDialogs = true;
    }
  }

  /** Tells the page's developer. */
  warn(data: string): void {
    this.#scope.requests.log({ level: 'warning', logger: 'sandbox', data });
  }

  #notify(key: 'app.storageFull' | 'app.alert' | 'app.question', text = ''): void {
    const { source, dialogs, t } = this.#scope;
    dialogs.notify(t(key, { ...identify(source.call!), text }));
  }

  #store(changes: Changes): void {
    const { source, setting } = this.#scope;
    const { id, storage = {} } = source.call!;
    const items = new Map(Object.entries(storage));
    const sizeOf = (): number => [...items].reduce((sum, item) => sum + itemSize(...item), 0);
    // A page may lower the limit below what an App already has.
    const limit = Math.max(limitOf(setting, 'storageBytes'), sizeOf());
    for (const [key, value] of changes) {
      if (value === null) items.delete(key);
      else items.set(key, value);
    }
    if (sizeOf() > limit) this.#notify('app.storageFull');
    else source.apps?.setStorage(id, Object.fromEntries(items));
  }
}
