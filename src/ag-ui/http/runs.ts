// POST /ag-ui
import type { Message, RunAgentInput, UserMessage } from '@ag-ui/core';
import { RunAgentInputSchema } from '@ag-ui/core/schemas';
import { z } from 'zod';
import { check } from '../../gateway/http/body.js';
import { badField, problem } from '../../gateway/http/problems.js';
import { prepareAnswers, resumeFingerprint } from '../threads/interrupts.js';
import type { KeptRuns } from '../threads/kept-runs.js';
import { Run } from '../threads/run.js';
import type { Thread } from '../threads/thread.js';
import type { Threads } from '../threads/threads.js';
import { backgroundOf, fingerprintOf, promptOf, unsentOf } from '../translate/prompt.js';
import { answerApp, ProxiedRequest } from './app-proxy.js';
import { chooseAgent, confined, PathText, readBody, ShortText } from './call.js';
import type { AgUiExchange, RouteTable } from './call.js';
import { streamRun } from './stream-run.js';

/** What the gateway asks of an input, beyond AG-UI's own schema. */
const StrictInput = z.object({
  threadId: ShortText.min(1),
  runId: ShortText,
  tools: z
    .array(
      z.object({
        name: z.string().regex(/^[\w.-]{1,128}$/, 'use 1 to 128 letters, digits, _, - or dots'),
        parameters: z.record(z.string(), z.unknown()).optional(),
      }),
    )
    .refine((tools) => new Set(tools.map(({ name }) => name)).size === tools.length, {
      error: 'two have the same name',
    }),
  forwardedProps: z
    .object({
      agent: ShortText.optional(),
      cwd: PathText.optional(),
      __proxiedMCPRequest: ProxiedRequest.optional(),
    })
    .default({}),
});

export function runRoutes(threads: Threads, runs: KeptRuns): RouteTable {
  /** A resume that repeats an earlier one gets that one's run, unless it also brings something new. */
  function startOrRepeat(thread: Thread, run: Run, input: RunAgentInput): Run {
    const { resume = [], messages } = input;
    const key = ['resume', thread.user.id, input.threadId, resumeFingerprint(resume)];
    const first = runs.get(key);
    if (first && !hasNewInput(thread, messages)) return first;
    startRun(thread, run, first ? { ...input, resume: [] } : input);
    if (!first && resume.length > 0) runs.keep(key, run);
    return run;
  }

  async function POST(call: AgUiExchange): Promise<void> {
    const input = (await readBody(call, RunAgentInputSchema)) as RunAgentInput;
    const props = check(StrictInput, input).forwardedProps;
    const named = call.query.agent ?? props.agent;
    const agent = chooseAgent(call, 'agent', named);
    const cwd = await confined(call, 'cwd', call.query.cwd ?? props.cwd ?? '.');
    const id = input.threadId;
    const thread =
      (await threads.find(call.user, id)) ?? threads.create(call.user, { id, agent, cwd });
    if (!thread.record.sessionId && !thread.running) void thread.note({ agent, cwd });
    if (named && thread.record.agent !== agent) {
      const message = `agent: this thread is with ${JSON.stringify(thread.record.agent)}.`;
      throw problem('other-agent', message, 'Use a new threadId for another agent.');
    }

    const run = new Run(id, input.runId);
    if (props.__proxiedMCPRequest) {
      const answered = answerApp(
        thread,
        Object.keys(call.user.mcpServers),
        props.__proxiedMCPRequest,
        call.signal,
      );
      void answered.then((result) => run.finish(undefined, result));
      return streamRun(call, run);
    }
    await thread.hold(async () => {
      await thread.settle();
      const answering = startOrRepeat(thread, run, input);
      await streamRun(call, answering, { runId: run.id });
      // Dropping the stream is how an AG-UI client says Stop.
      if (!answering.ended && answering.readers === 0) thread.cancel();
    });
  }
  return { '/ag-ui': { POST } };
}

/** Whether there is a user message to send, or the result of a frontend tool that the turn waits for. */
function hasNewInput({ record, live }: Thread, messages: readonly Message[]): boolean {
  const waiting = new Set(live?.tools.waiting.map(({ id }) => id));
  return (
    unsentOf(messages, record.lastPrompt).length > 0 ||
    messages.some((message) => message.role === 'tool' && waiting.has(message.toolCallId))
  );
}

function toPrompt(thread: Thread, { messages, resume = [] }: RunAgentInput): UserMessage[] {
  const unsent = unsentOf(messages, thread.record.lastPrompt);
  const last = messages.at(-1);
  // With nothing to go on with, a history that ends in the same message again is a retry.
  const retry = unsent.length === 0 && resume.length === 0 && !thread.running;
  return retry && last?.role === 'user' ? [last] : unsent;
}

/** Throws, with nothing changed, if the input is not one that the thread can take now. */
function startRun(thread: Thread, run: Run, input: RunAgentInput): void {
  const { messages, tools, resume = [] } = input;
  thread.checkFree('threadId');
  const answer = prepareAnswers(thread.live?.session, resume);
  const unsent = toPrompt(thread, input);
  const background = thread.record.lastPrompt ? [] : backgroundOf(messages, unsent);
  const prompt = promptOf(unsent, [...background, ...input.context]);
  const answers = resume.length > 0 || messages.at(-1)?.role === 'tool';
  const continues = unsent.length === 0 && thread.record.sessionId && (answers || thread.running);
  if (prompt.length === 0 && !continues) {
    throw badField('messages', 'there is nothing to send', 'End them with a user message.');
  }
  const state = typeof input.state === 'object' && !Array.isArray(input.state) ? input.state : {};

  // The frontend has the history, so a thread can go on with an agent that cannot load its session.
  const startOver = (): void => {
    thread.forgetSession();
    const context = [...backgroundOf(messages, unsent), ...input.context];
    startRun(thread, run, { ...input, messages: unsent, context, resume: [] });
  };
  const reopened = prompt.length > 0 && thread.record.lastPrompt !== undefined;
  const options = { interrupts: true, tools, state, startOver: reopened ? startOver : undefined };

  thread.start(run, options, (live) => {
    answer();
    const answered = live.tools.answer(messages) || resume.length > 0;
    if (prompt.length === 0) return;
    // The user has moved on from what the turn waits for.
    if (live.busy && !answered) live.cancel();
    void thread.note({ lastPrompt: fingerprintOf(unsent.at(-1) as UserMessage) });
    live.prompt(prompt);
  });
}
