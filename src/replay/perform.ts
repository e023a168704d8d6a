// Plays one step of a recording, as the agent.
import type { AgentContext, ContentBlock, SessionUpdate } from '@agentclientprotocol/sdk';
import { asContext } from '../session/prompts.js';
import { TURN, type TurnNotification } from '../transport/extensions.js';
import { randomId } from '../transport/id.js';
import { MCP_REQUEST_META } from '../transport/mcp.js';
import type { RecordedApp, Step } from './format.js';
import type { ReplayServer } from './server.js';

export interface Playback {
  readonly client: AgentContext;
  readonly sessionId: string;
  readonly servers: Readonly<Record<string, ReplayServer>>;
  /** Waits that long, and for as long as the player is paused. While stepping it does not wait. */
  wait(ms: number): Promise<void>;
}

const PACE_MS = { turn: 900, word: 28, input: 140, tool: 450, permission: 1800, other: 250 };
/** Longer texts come in larger pieces, so that none takes more than a few seconds. */
const MAX_PIECES = 240;
const MAX_INPUT_PIECES = 16;
const PROMPT_ID = 'recorded';

function inPieces(text: string): string[] {
  const words = text.split(/(?<=\s)(?=\S)/);
  const size = Math.ceil(words.length / MAX_PIECES);
  return Array.from({ length: Math.ceil(words.length / size) }, (_, index) =>
    words.slice(index * size, (index + 1) * size).join(''),
  );
}

/** The arguments as a model would write them: key by key, and lists item by item. */
function partialInputs(input: Record<string, unknown>): Record<string, unknown>[] {
  let written = {};
  return Object.entries(input).flatMap(([key, value]) => {
    const count = Array.isArray(value) ? Math.min(value.length, MAX_INPUT_PIECES) : 0;
    const parts = Array.from({ length: count }, (_, index) =>
      (value as unknown[]).slice(0, Math.ceil(((index + 1) * (value as unknown[]).length) / count)),
    );
    return (count > 0 ? parts : [value]).map((part) => (written = { ...written, [key]: part }));
  });
}

async function callApp(playback: Playback, app: RecordedApp, toolCallId?: string): Promise<void> {
  playback.servers[app.server]?.expect(app);
  await playback.client.request('mcp/message', {
    serverId: app.server,
    requestId: randomId(),
    sessionId: playback.sessionId,
    toolCallId,
    method: 'tools/call',
    params: { name: app.tool, arguments: app.arguments, _meta: MCP_REQUEST_META },
  });
}

async function performTool(
  playback: Playback,
  { call, permission, terminals = {}, app, subagent }: Extract<Step, { type: 'tool' }>,
): Promise<void> {
  const { client } = playback;
  const sessionId = subagent ?? playback.sessionId;
  const { toolCallId, title, name, kind, locations, content, rawInput } = call;
  const send = (update: SessionUpdate): Promise<void> =>
    client.notify('session/update', { sessionId, update });
  const change = (fields: object): Promise<void> =>
    send({ sessionUpdate: 'tool_call_update', ...fields, toolCallId });

  const status = call.status && 'pending';
  await send({ sessionUpdate: 'tool_call', toolCallId, title, name, kind, locations, status });
  for (const partial of partialInputs(app?.arguments ?? {})) {
    await change({ rawInput: partial });
    await playback.wait(PACE_MS.input);
  }
  if (permission) {
    // Only the recorded answer is offered. The visitor can give it, or wait.
    const waited = new AbortController();
    const asked = client.request(
      'session/request_permission',
      { sessionId, toolCall: { toolCallId, rawInput, content }, options: [permission] },
      { cancellationSignal: waited.signal },
    );
    await Promise.race([asked.catch(() => undefined), playback.wait(PACE_MS.permission)]);
    waited.abort();
  }
  await change({ rawInput, status: call.status && 'in_progress' });
  await (app ? callApp(playback, app, toolCallId) : playback.wait(PACE_MS.tool));
  for (const [terminal_id, { output, exit }] of Object.entries(terminals)) {
    const terminal_exit = exit && { terminal_id, exit_code: exit.code, signal: exit.signal };
    await change({ _meta: { terminal_output: { terminal_id, data: output }, terminal_exit } });
  }
  await change(call);
}

export async function perform(playback: Playback, step: Step): Promise<void> {
  const { client, sessionId } = playback;
  const turn = (record: TurnNotification): Promise<void> => client.notify(TURN, record);
  const ids = { sessionId, promptId: PROMPT_ID };
  switch (step.type) {
    case 'prompt': {
      const empty: ContentBlock = { type: 'text', text: '' };
      const prompt = [...step.content, ...(step.context ?? []).map((c) => asContext(empty, c))];
      await turn({ ...ids, phase: 'start', prompt, origin: step.origin });
      return playback.wait(PACE_MS.tool);
    }
    case 'end': {
      const { problem, stopReason = 'end_turn' } = step;
      await turn(
        problem ? { ...ids, phase: 'failed', problem } : { ...ids, phase: 'end', stopReason },
      );
      return playback.wait(PACE_MS.turn);
    }
    case 'app':
      return callApp(playback, step.app);
    case 'tool':
      return performTool(playback, step);
    case 'update': {
      const send = (update: SessionUpdate): Promise<void> =>
        client.notify('session/update', { sessionId: step.subagent ?? sessionId, update });
      const { update } = step;
      const { sessionUpdate: kind } = update;
      const spoken = kind === 'agent_message_chunk' || kind === 'agent_thought_chunk';
      if (!spoken || update.content.type !== 'text') {
        await send(update);
        return playback.wait(PACE_MS.other);
      }
      for (const text of inPieces(update.content.text)) {
        await send({ ...update, content: { type: 'text', text } });
        await playback.wait(PACE_MS.word);
      }
    }
  }
}
