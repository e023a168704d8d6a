// The agent's `fs/*` and `terminal/*` requests, served by the callbacks that the client was given.
import {
  RequestError,
  type ClientApp,
  type CreateTerminalRequest,
  type TerminalExitStatus,
} from '@agentclientprotocol/sdk';
import { randomId } from '../transport/id.js';
import { messageOf } from '../transport/problem.js';
import type { OpenSession } from './session.js';
import { given } from './timeline.js';
import type { ActionToAuthorize, FileSystemCallbacks, TerminalCallback } from './types.js';

type FindSession = (sessionId: string) => OpenSession;

const DEFAULT_OUTPUT_BYTES = 1024 * 1024;
const INTERNAL_ERROR = -32603;

async function permit(
  session: OpenSession,
  action: ActionToAuthorize,
  signal: AbortSignal,
): Promise<void> {
  if (await session.authorize(action, signal)) return;
  throw new RequestError(INTERNAL_ERROR, `Permission denied: ${action.title}`);
}

export function serveFiles(
  app: ClientApp,
  { readTextFile, writeTextFile }: FileSystemCallbacks,
  find: FindSession,
): void {
  if (readTextFile) {
    app.onRequest('fs/read_text_file', async ({ params }) => ({
      content: await readTextFile(params),
    }));
  }
  if (!writeTextFile) return;
  app.onRequest('fs/write_text_file', async ({ params, signal, method }) => {
    const { sessionId, path, content } = params;
    // A file that cannot be read is shown as new.
    const oldText = await (async () => readTextFile?.({ sessionId, path }))().catch(() => null);
    await permit(
      find(sessionId),
      {
        source: 'fs',
        name: method,
        title: `Write ${path}`,
        kind: 'edit',
        paths: [path],
        content: [{ type: 'diff', path, oldText, newText: content }],
      },
      signal,
    );
    await writeTextFile(params);
  });
}

/** One command, with the end of its output. */
class Command {
  readonly controller = new AbortController();
  readonly exited: Promise<TerminalExitStatus>;
  readonly #limit: number;
  #output = '';
  #written = 0;
  #exitStatus: TerminalExitStatus | undefined;

  constructor(id: string, request: CreateTerminalRequest, run: TerminalCallback, to: OpenSession) {
    this.#limit = request.outputByteLimit ?? DEFAULT_OUTPUT_BYTES;
    const write = (output: string): void => {
      this.#written += output.length;
      this.#output = (this.#output + output).slice(-this.#limit - 1);
      to.showTerminal(id, { output });
    };
    const signal = AbortSignal.any([this.controller.signal, to.closed]);
    this.exited = (async () => run(request, { write, signal }))()
      .catch((error: unknown): TerminalExitStatus => {
        write(`${messageOf(error)}\n`);
        return { exitCode: 1 };
      })
      .then(({ exitCode, signal }) => {
        to.showTerminal(id, { exit: given({ code: exitCode, signal }) });
        return (this.#exitStatus = { exitCode, signal });
      });
  }

  read(): { output: string; truncated: boolean; exitStatus?: TerminalExitStatus } {
    const bytes = new TextEncoder().encode(this.#output);
    let start = Math.max(0, bytes.length - this.#limit);
    // ACP wants the cut between characters, so skip UTF-8 continuation bytes.
    while (((bytes[start] ?? 0) & 0xc0) === 0x80) start++;
    const output = new TextDecoder().decode(bytes.subarray(start));
    return { output, truncated: output.length < this.#written, exitStatus: this.#exitStatus };
  }
}

export function serveTerminals(app: ClientApp, run: TerminalCallback, find: FindSession): void {
  const commands = new Map<string, Command>();
  const get = ({ terminalId }: { terminalId: string }): Command => {
    const command = commands.get(terminalId);
    if (!command) throw RequestError.resourceNotFound(terminalId);
    return command;
  };
  app
    .onRequest('terminal/create', async ({ params, signal }) => {
      const session = find(params.sessionId);
      const words = (params.args ?? []).map((a) =>
        /^[\w./=:@-]+$/.test(a) ? a : JSON.stringify(a),
      );
      const settings = (params.env ?? []).map(
        ({ name, value }) => `${name}=${JSON.stringify(value)}`,
      );
      const command = [...settings, params.command, ...words].join(' ');
      const paths = [params.cwd ?? '.'];
      const input = { command, ...given({ cwd: params.cwd }) };
      await permit(
        session,
        { source: 'terminal', name: command, title: command, kind: 'execute', paths, input },
        signal,
      );
      const terminalId = randomId();
      session.showTerminal(terminalId, { command });
      commands.set(terminalId, new Command(terminalId, params, run, session));
      return { terminalId };
    })
    .onRequest('terminal/output', ({ params }) => get(params).read())
    .onRequest('terminal/wait_for_exit', ({ params }) => get(params).exited)
    .onRequest('terminal/kill', ({ params }) => get(params).controller.abort())
    .onRequest('terminal/release', ({ params }) => {
      get(params).controller.abort();
      commands.delete(params.terminalId);
    });
}
