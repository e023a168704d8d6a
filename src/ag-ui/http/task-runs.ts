// /v2/tasks/:id: starting runs, reading their events, and answering their approvals.
import { randomUUID } from 'node:crypto';
import type { ContentPart } from '@ag-ui/core';
import { ContentPartSchema } from '@ag-ui/core/schemas';
import { z } from 'zod';
import type { ContentBlock } from '../../session/state.js';
import { check } from '../../gateway/http/body.js';
import { badField, problem } from '../../gateway/http/problems.js';
import { preparePermission } from '../threads/interrupts.js';
import type { KeptRuns } from '../threads/kept-runs.js';
import { Run } from '../threads/run.js';
import type { Threads } from '../threads/threads.js';
import { blocksOf } from '../translate/prompt.js';
import { askedCallId } from '../translate/state.js';
import { readBody, type AgUiExchange, type RouteTable } from './call.js';
import { streamRun } from './stream-run.js';
import { requireTask } from './tasks.js';

const Attachment = z.object({
  type: z.string().optional(),
  name: z.string().optional(),
  mimeType: z.string().default('application/octet-stream'),
  data: z.base64(),
});
const TaskMessage = z.object({
  role: z.string().default('user'),
  content: z.union([z.string(), z.array(ContentPartSchema)]).nullish(),
  attachments: z.array(Attachment).nullish(),
});
const NewRun = z.object({ input: z.object({ messages: z.array(TaskMessage).min(1) }) });
const Command = z.object({
  command: z.string().regex(/^\/?[^\s/]\S*$/, 'it must be one word, such as /review'),
  args: z.object({ args: z.string().nullish() }).nullish(),
});
const Approval = z.object({
  callId: z.string(),
  approved: z.boolean(),
  optionId: z.string().nullish(),
});
const EventsRequest = z.object({
  runId: z.string(),
  'Last-Event-ID': z.string().regex(/^\d+$/, 'it is not the id of an event').default('0'),
});

function promptOf({ content, attachments }: z.infer<typeof TaskMessage>): ContentBlock[] {
  const files = (attachments ?? []).map(({ type, name, mimeType, data }): ContentPart => ({
    type: type === 'image' || type === 'audio' ? type : 'document',
    id: name,
    source: { type: 'data', value: data, mimeType },
  }));
  return [...blocksOf((content ?? '') as string | ContentPart[]), ...blocksOf(files)];
}

export function taskRunRoutes(threads: Threads, runs: KeptRuns): RouteTable {
  const keyOf = ({ user, id }: AgUiExchange, runId: string): string[] => [
    'task',
    user.id,
    id,
    runId,
  ];

  async function start(call: AgUiExchange, prompt: readonly ContentBlock[]): Promise<string> {
    const thread = await requireTask(threads, call);
    await thread.hold(() => thread.settle());
    thread.checkFree('taskId');
    const run = new Run(call.id, randomUUID());
    thread.start(run, { interrupts: false }, (live) => {
      if (live.busy) live.cancel();
      live.prompt(prompt);
    });
    runs.keep(keyOf(call, run.id), run);
    return run.id;
  }

  async function run(call: AgUiExchange): Promise<object> {
    const last = (await readBody(call, NewRun)).input.messages.at(-1);
    const prompt = last?.role === 'user' ? promptOf(last) : [];
    if (prompt.length > 0) return { runId: await start(call, prompt) };
    throw badField('input.messages', 'there is nothing to send', 'End them with a user message.');
  }

  async function command(call: AgUiExchange): Promise<object> {
    const { command, args } = await readBody(call, Command);
    const text = `/${command.replace(/^\//, '')} ${args?.args ?? ''}`.trimEnd();
    return { success: true, command, runId: await start(call, blocksOf(text)) };
  }

  async function events(call: AgUiExchange): Promise<void> {
    const thread = await requireTask(threads, call);
    const lastId = call.request.headers['last-event-id'] || undefined;
    const asked = check(EventsRequest, { ...call.query, 'Last-Event-ID': lastId });
    const run = runs.get(keyOf(call, asked.runId));
    if (!run) {
      const message = 'runId: this task has no such run, or its events are no longer kept.';
      throw problem('not-found', message, 'Read the task’s messages instead.');
    }
    const after = Number(asked['Last-Event-ID']);
    if (after > run.events.length) throw badField('Last-Event-ID', 'this run has no such event');
    // Only this status keeps an EventSource from connecting again.
    if (run.ended && after === run.events.length) return void call.response.writeHead(204).end();
    await thread.hold(() => streamRun(call, run, { after }));
  }

  async function approval(call: AgUiExchange): Promise<object> {
    const { callId, approved, optionId } = await readBody(call, Approval);
    const session = (await requireTask(threads, call)).live?.session;
    const state = session?.getSnapshot();
    const request = state?.permissions.find((one) => askedCallId(one, state) === callId);
    if (!session || !request) {
      const message = 'callId: no approval is pending for this call.';
      throw problem('not-found', message, 'Use the callId in the latest state snapshot.');
    }
    preparePermission(session, request, { approved, optionId })();
    return { success: true, callId };
  }

  async function cancel(call: AgUiExchange): Promise<object> {
    (await requireTask(threads, call)).cancel();
    return { success: true, taskId: call.id };
  }

  return {
    '/v2/tasks/:id/run': { POST: run },
    '/v2/tasks/:id/command': { POST: command },
    '/v2/tasks/:id/events': { GET: events },
    '/v2/tasks/:id/approval': { POST: approval },
    '/v2/tasks/:id/cancel': { POST: cancel },
  };
}
