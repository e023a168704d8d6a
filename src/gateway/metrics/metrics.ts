import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { TURN } from '../../transport/extensions.js';
import type { TurnNotification } from '../../transport/extensions.js';
import type { JournalRecord } from '../store/types.js';
import type { StoreObserver } from './instrument-store.js';

// Agents and operators write these values, so a label takes only those that are listed.
const STOP_REASONS = ['end_turn', 'max_tokens', 'max_turn_requests', 'refusal', 'cancelled'];
const TOOL_KINDS = 'read edit delete move search execute think fetch switch_mode'.split(' ');
const listed = (known: string[], value: unknown): string =>
  known.find((one) => one === value) ?? 'other';

/** The key of the config behind each refusal, by the code of its problem. */
const LIMITS = new Map([
  ['too-many-processes', 'maxProcesses'],
  ['too-many-connections', 'maxConnections'],
  ['too-many-requests', 'maxWorkspaceRequests'],
  ['process-limit', 'maxProcessesPerUser'],
  ['prompt-limit', 'promptsPerHour'],
  ['storage-limit', 'maxBytesPerUser'],
  ['turn-too-long', 'maxTurnMs'],
  ['address-limit', 'guests'],
  ['daily-limit', 'guests'],
  ['prompt-refused', 'onPrompt'],
]);

const FIRST_UPDATE_SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60];
const STORE_SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30];

/** Node's own metrics, event-loop lag among them. They belong to the process, and cannot be stopped. */
let runtime: Registry | undefined;

interface Description {
  name: string;
  help: string;
  labelNames: string[];
  registers: Registry[];
}

export interface Gauges {
  processes(): number;
  readonly maxProcesses: number;
  draining(): boolean;
}

/** One gateway's metrics for Prometheus. docs/metrics.md lists them. */
export class Metrics implements StoreObserver {
  readonly contentType: string;
  readonly #registry = new Registry();
  readonly #conversations: Gauge;
  readonly #running: Gauge;
  readonly #turns: Counter;
  readonly #firstUpdate: Histogram;
  readonly #toolCalls: Counter;
  readonly #toolFailures: Counter;
  readonly #refusals: Counter;
  readonly #store: Histogram;
  readonly #storeFailures: Counter;

  constructor({ processes, maxProcesses, draining }: Gauges) {
    const named = (name: string, help: string, ...labelNames: string[]): Description => ({
      name: `acp_elements_${name}`,
      help,
      labelNames,
      registers: [this.#registry],
    });
    const read = (name: string, help: string, value: () => number): Gauge =>
      new Gauge({
        ...named(name, help),
        collect() {
          this.set(value());
        },
      });
    // A series that starts at 0 lets `rate` see its first event.
    const counter = (
      name: string,
      help: string,
      label: string,
      values: Iterable<string>,
    ): Counter => {
      const made = new Counter(named(name, help, label));
      for (const value of values) made.inc({ [label]: value }, 0);
      return made;
    };

    this.contentType = this.#registry.contentType;
    read('agent_processes', 'Agent processes that count against limits.maxProcesses.', processes);
    read('agent_processes_limit', 'limits.maxProcesses.', () => maxProcesses);
    read('draining', '1 while the gateway waits for its turns before it exits.', () =>
      Number(draining()),
    );
    this.#conversations = new Gauge(
      named('conversations', 'Conversations that this gateway owns.'),
    );
    this.#running = new Gauge(named('turns_running', 'Turns that have started and not ended.'));
    const outcomes = [...STOP_REASONS, 'other', 'failed', 'interrupted'];
    this.#turns = counter('turns_total', 'Turns that have ended.', 'outcome', outcomes);
    this.#firstUpdate = new Histogram({
      ...named(
        'first_update_seconds',
        'From a prompt to the first thought, text, plan or tool call.',
      ),
      buckets: FIRST_UPDATE_SECONDS,
    });
    this.#toolCalls = counter('tool_calls_total', 'Tool calls that agents report.', 'kind', [
      ...TOOL_KINDS,
      'other',
    ]);
    this.#toolFailures = new Counter(
      named('tool_call_failures_total', 'Tool calls that agents report as failed.'),
    );
    this.#refusals = counter(
      'refusals_total',
      'What a limit refused or stopped.',
      'limit',
      new Set(LIMITS.values()),
    );
    this.#store = new Histogram({
      ...named(
        'store_seconds',
        'Operations of the store, waits for the database included.',
        'operation',
      ),
      buckets: STORE_SECONDS,
    });
    this.#storeFailures = new Counter(
      named('store_failures_total', 'Operations that the disk or the database failed.'),
    );
  }

  async text(): Promise<string> {
    if (!runtime) collectDefaultMetrics({ register: (runtime = new Registry()) });
    return `${await this.#registry.metrics()}\n${await runtime.metrics()}`;
  }

  /** Ignores a problem that is no limit's. */
  refused(code: string): void {
    const limit = LIMITS.get(code);
    if (limit) this.#refusals.inc({ limit });
  }

  /** For a refused HTTP request. The other limits are counted where they apply, on any route. */
  refusedAtEdge(code: string): void {
    if (code === 'too-many-connections' || code === 'too-many-requests') this.refused(code);
  }

  readonly time = async <Result>(
    operation: string,
    work: () => Promise<Result>,
  ): Promise<Result> => {
    const end = this.#store.startTimer({ operation });
    try {
      return await work();
    } catch (error) {
      const code = String(Object(Object(error).problem).code);
      if (code === 'journal-failed' || code.startsWith('database-')) this.#storeFailures.inc();
      throw error;
    } finally {
      end();
    }
  };

  leased(): ReturnType<StoreObserver['leased']> {
    let [open, running] = [true, false];
    let endWait: (() => void) | undefined;
    const setRunning = (now: boolean): void => {
      this.#running.inc(Number(now) - Number(running));
      running = now;
      endWait = now ? this.#firstUpdate.startTimer() : undefined;
    };
    this.#conversations.inc();
    return {
      stored: ({ method, params }: JournalRecord) => {
        if (method === TURN) {
          setRunning(params.phase === 'start');
          return this.#countTurn(params as TurnNotification);
        }
        const update = Object(params.update) as SessionUpdate;
        if (endWait && /^(agent_|tool_call|plan)/.test(update.sessionUpdate)) {
          endWait();
          endWait = undefined;
        }
        this.#countToolCall(update);
      },
      ended: () => {
        if (open) this.#conversations.dec();
        open = false;
        setRunning(false);
      },
    };
  }

  #countTurn(turn: TurnNotification): void {
    if (turn.phase === 'end') this.#turns.inc({ outcome: listed(STOP_REASONS, turn.stopReason) });
    if (turn.phase !== 'failed') return;
    const { code } = turn.problem;
    this.#turns.inc({ outcome: code === 'gateway-stopped' ? 'interrupted' : 'failed' });
    this.refused(code);
  }

  #countToolCall(update: SessionUpdate): void {
    if (update.sessionUpdate === 'tool_call')
      this.#toolCalls.inc({ kind: listed(TOOL_KINDS, update.kind) });
    else if (update.sessionUpdate !== 'tool_call_update') return;
    if (update.status === 'failed') this.#toolFailures.inc();
  }
}
