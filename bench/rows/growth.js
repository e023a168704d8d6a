import assert from 'node:assert/strict';
import { createClient } from '../../dist/lib/session.js';
import { createMockAgent } from '../../dist/lib/testing.js';
import { entryAt } from '../lab/entries.js';
import { medians, ms } from '../lab/figures.js';

const ENTRIES = 5000;

/** Each sends the n-th entry. */
const KINDS = {
  'prompts, thoughts, tool calls and replies': (turn, n) => turn.update(entryAt(n)),
  'commands, each with a terminal': async (turn, n) => {
    const toolCallId = `call-${n}`;
    await turn.update({ sessionUpdate: 'tool_call', toolCallId, title: 'ls', status: 'pending' });
    const _meta = { terminal_output: { terminal_id: toolCallId, data: 'a.txt\n' } };
    await turn.update({
      sessionUpdate: 'tool_call_update',
      toolCallId,
      status: 'completed',
      _meta,
    });
  },
};

/** The CPU time of this process, which also runs the agent. */
async function cost(send, entries) {
  const agent = createMockAgent(async (turn) => {
    for (let n = 1; n <= entries; n++) await send(turn, n);
  });
  const client = createClient({ agent });
  const session = await client.newSession({ cwd: '/' });
  session.subscribe(({ status }) => status);
  const start = process.cpuUsage();
  await session.prompt('Go');
  const { user, system } = process.cpuUsage(start);
  assert.ok(session.getSnapshot().timeline.length >= entries);
  client.close();
  return (user + system) / 1000;
}

export default async function* growth() {
  for (const [name, send] of Object.entries(KINDS)) {
    await cost(send, ENTRIES);
    const [short, long] = await medians(3, ...[1, 10].map((n) => () => cost(send, ENTRIES * n)));
    yield {
      what: `Client CPU for 50,000 entries, against 5,000: ${name}`,
      value: long / short,
      limit: 12,
      aim: 10,
      figures: `${ms(long)} against ${ms(short)}`,
    };
  }
}
