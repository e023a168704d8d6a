// One conversation of the scripted agent: its settings, its history and its MCP servers.
import * as acp from '@agentclientprotocol/sdk';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Servers } from './servers.js';

const MODES = [
  { id: 'ask', name: 'Ask first', description: 'Asks before it writes a file' },
  { id: 'edit', name: 'Accept edits', description: 'Writes files without asking' },
  { id: 'plan', name: 'Plan only', description: 'Never writes a file' },
];

const MODELS = [
  { value: 'steady', name: 'Script', description: 'No model: a script, at a reading pace' },
  { value: 'brisk', name: 'Script, brisk', description: 'The same script, four times as fast' },
];

export class Session {
  readonly id: string;
  readonly cwd: string;
  readonly servers = new Servers();
  readonly history: acp.SessionNotification[] = [];
  /** The titles of the actions that the user has allowed for good. */
  readonly allowed = new Set<string>();
  mode = 'ask';
  model = 'steady';
  thoughts = true;
  /** Made-up token counts: in the context window, and over the whole conversation. */
  readonly tokens = { used: 12_000, spent: 0 };
  readonly #file: string | undefined;

  private constructor(id: string, cwd: string, data: string | undefined) {
    this.id = id;
    this.cwd = cwd;
    this.#file = data && join(data, `${encodeURIComponent(id)}.v1.jsonl`);
  }

  static create({ cwd, mcpServers }: acp.NewSessionRequest, data?: string): Session {
    const session = new Session(randomUUID(), cwd, data);
    session.servers.declare(mcpServers);
    if (data) mkdirSync(data, { recursive: true, mode: 0o700 });
    session.#append('');
    return session;
  }

  static read({ sessionId, cwd }: acp.LoadSessionRequest, data?: string): Session {
    const session = new Session(sessionId, cwd, data);
    const file = session.#file;
    if (!file || !existsSync(file)) throw acp.RequestError.resourceNotFound(sessionId);
    const lines = readFileSync(file, 'utf8').split('\n').slice(0, -1);
    for (const line of lines) session.history.push(JSON.parse(line));
    return session;
  }

  get modes(): acp.SessionModeState {
    return { currentModeId: this.mode, availableModes: MODES };
  }

  configOptions({ session }: acp.ClientCapabilities): acp.SessionConfigOption[] {
    const model = { id: 'model', name: 'Model', category: 'model', options: MODELS };
    const thoughts = { id: 'thoughts', name: 'Thoughts', currentValue: this.thoughts };
    return [
      { type: 'select', ...model, currentValue: this.model },
      ...(session?.configOptions?.boolean ? [{ type: 'boolean', ...thoughts } as const] : []),
    ];
  }

  setMode(id: string): void {
    if (MODES.some((mode) => mode.id === id)) this.mode = id;
    else throw acp.RequestError.invalidParams(undefined, `there is no mode "${id}"`);
  }

  setOption(id: string, value: string | boolean): void {
    const model = MODELS.find((known) => known.value === value);
    if (id === 'model' && model) this.model = model.value;
    else if (id === 'thoughts' && typeof value === 'boolean') this.thoughts = value;
    else throw acp.RequestError.invalidParams(undefined, `"${id}" cannot be "${value}"`);
  }

  record(notification: acp.SessionNotification): void {
    this.history.push(notification);
    this.#append(`${JSON.stringify(notification)}\n`);
  }

  #append(text: string): void {
    if (this.#file) appendFileSync(this.#file, text, { mode: 0o600 });
  }
}
