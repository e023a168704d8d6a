// /v2/tasks: making, listing, configuring and ending threads.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { given } from '../../session/timeline.js';
import { toProblem } from '../../transport/problem.js';
import { badField, problem } from '../../gateway/http/problems.js';
import { choicesOf, type Category } from '../../session/choices.js';
import type { ThreadRecord } from '../threads/records.js';
import type { Thread } from '../threads/thread.js';
import type { Threads } from '../threads/threads.js';
import { messagesOf } from '../translate/history.js';
import { chooseAgent, confined, PathText, readBody, ShortText } from './call.js';
import type { AgUiExchange, Handler, RouteTable } from './call.js';
import { choose } from './choices.js';

const NewTask = z.object({
  cwd: PathText.min(1),
  title: ShortText.nullish(),
  resumeSessionId: ShortText.nullish(),
  mode: ShortText.nullish(),
  model: ShortText.nullish(),
  agent: ShortText.nullish(),
  agentCommand: z.array(z.string()).nullish(),
  mcpServers: z
    .record(z.string(), z.unknown())
    .refine(
      (servers) => Object.keys(servers).length === 0,
      'only the gateway’s config names servers',
    )
    .nullish(),
});

/** The problems of opening a session that a field of the request causes. */
const FIELD_OF: Record<string, string> = {
  'no-folder': 'cwd',
  'session-not-found': 'resumeSessionId',
};

export async function requireTask(threads: Threads, { user, id }: AgUiExchange): Promise<Thread> {
  const thread = await threads.find(user, id);
  if (thread?.record.sessionId) return thread;
  const message = `taskId: there is no task ${JSON.stringify(id)}.`;
  throw problem('not-found', message, 'GET /v2/tasks lists yours.');
}

function agentOf(call: AgUiExchange, { agent, agentCommand }: z.infer<typeof NewTask>): string {
  if (!agentCommand) return chooseAgent(call, 'agent', agent ?? call.query.agent);
  const found = call.user.agents.find(
    ({ name, command, args }) =>
      isDeepStrictEqual([command, ...args], agentCommand) && (agent ?? name) === name,
  );
  if (found) return found.name;
  const remedy = 'Name a configured agent in "agent".';
  throw badField('agentCommand', 'it is not the command of a configured agent', remedy);
}

function summaryOf({ record, running }: { record: ThreadRecord; running: boolean }): object {
  const { id, sessionId, agent, cwd, title = 'New Task', failed, createdAt, updatedAt } = record;
  const status = running ? 'running' : failed ? 'error' : 'idle';
  return { taskId: id, agentSessionId: sessionId, agent, cwd, title, status, createdAt, updatedAt };
}

export function taskRoutes(threads: Threads): RouteTable {
  async function create(call: AgUiExchange): Promise<object> {
    const body = await readBody(call, NewTask);
    const agent = agentOf(call, body);
    const cwd = await confined(call, 'cwd', body.cwd);
    const taskId = call.id;
    const optional = given({ title: body.title, sessionId: body.resumeSessionId });
    const thread = threads.create(call.user, { id: taskId, agent, cwd, ...optional });
    const created = thread.use(async ({ session }) => {
      if (body.mode) await choose(session, 'mode', 'mode', body.mode);
      if (body.model) await choose(session, 'model', 'model', body.model);
      await thread.note({ cwd: session.getSnapshot().cwd });
      const url = `${call.core.path}/v2/tasks/${taskId}`;
      const modes = choicesOf(session, 'mode');
      return {
        taskId,
        agentSessionId: session.id,
        runUrl: `${url}/run`,
        eventsUrl: `${url}/events`,
        modes: modes.available,
        models: choicesOf(session, 'model').available,
        currentModeId: modes.current ?? null,
      };
    });
    return created.catch(async (error: unknown) => {
      await thread.remove();
      const { code, message, remedy } = toProblem(error, 'agent-failed', 'Check the agent.');
      const field = FIELD_OF[code];
      if (field) throw problem(code, `${field}: ${message}`, remedy);
      throw code === 'agent-failed' ? problem(code, message, remedy) : error;
    });
  }

  async function remove(call: AgUiExchange): Promise<object> {
    const thread = await requireTask(threads, call);
    thread.cancel();
    await thread.settle();
    // A task whose agent no longer starts must still be removable.
    const historyDeleted = await thread
      .use(({ session }) => session.client.deleteSession(session.id))
      .then(
        () => true,
        (error: unknown) => toProblem(error, '', '').code === 'session-not-found',
      );
    await thread.remove();
    return { success: true, taskId: call.id, historyDeleted };
  }

  async function rename(call: AgUiExchange): Promise<object> {
    const { title } = await readBody(call, z.object({ title: ShortText }));
    const thread = await requireTask(threads, call);
    await thread.note({ title });
    return summaryOf(thread);
  }

  async function stop(call: AgUiExchange): Promise<object> {
    const wasStopped = await (await requireTask(threads, call)).release();
    return { success: true, taskId: call.id, wasStopped };
  }

  const chooser =
    (category: Category): Handler =>
    async (call) => {
      const field = `${category}Id`;
      const id = (await readBody(call, z.object({ [field]: ShortText })))[field] as string;
      await (
        await requireTask(threads, call)
      ).use(({ session }) => choose(session, category, field, id));
      return { success: true, [field]: id };
    };

  const messages: Handler = async (call) =>
    (await requireTask(threads, call)).use(({ session }) => ({
      messages: messagesOf(session.getSnapshot()),
    }));

  async function describe(call: AgUiExchange): Promise<object> {
    const thread = await requireTask(threads, call);
    return { ...summaryOf(thread), runId: thread.runId };
  }

  const agents: Handler = ({ user }) => ({
    agents: user.agents.map(({ name, title }) => ({ name, title })),
  });

  const list: Handler = async ({ user }) => ({ tasks: (await threads.list(user)).map(summaryOf) });

  return {
    '/v2/agents': { GET: agents },
    '/v2/tasks': { GET: list, POST: create },
    '/v2/tasks/resumable': { GET: list },
    '/v2/tasks/:id': {
      GET: describe,
      PATCH: rename,
      DELETE: remove,
    },
    '/v2/tasks/:id/stop': { POST: stop },
    '/v2/tasks/:id/mode': { POST: chooser('mode') },
    '/v2/tasks/:id/model': { POST: chooser('model') },
    '/v2/tasks/:id/messages': { GET: messages },
  };
}
