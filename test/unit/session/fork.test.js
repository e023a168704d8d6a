import assert from 'node:assert/strict';
import { test } from 'node:test';
import { forkPointOf } from '../../../src/session/fork.ts';

const prompt = (messageId) => ({ type: 'message', role: 'user', messageId });
const reply = (messageId) => ({ type: 'message', role: 'agent', messageId });
const tool = { type: 'tool', toolCallId: 't' };
const end = { type: 'turn-end' };
const cursor = (anchor, position, capabilities = { fork: {} }) => [
  { cursorId: 'c', anchor, position, capabilities },
];
const after = (messageId) => ({ type: 'agent_message', messageId, position: 'after' });
const before = { type: 'user_message', messageId: 'u', position: 'before' };
const claude = (version) => ({ name: '@agentclientprotocol/claude-agent-acp', version });
const TWO = [prompt(), reply('a'), end, prompt()];
const found = { turns: 1, cursorId: 'c' };

test('a fork point lies just before the prompt, or there is none', () => {
  for (const [what, timeline, cursors, agent, expected] of [
    ['the first prompt', [prompt()], [], undefined, { turns: 0 }],
    ['no cursor', TWO, [], undefined, undefined],
    ['after the last reply', TWO, cursor(after('a'), 4), undefined, found],
    ['withdrawn', TWO, cursor(after('a'), 4, null), undefined, undefined],
    [
      'after a tool call',
      TWO.with(1, tool),
      cursor({ toolCallId: 't', position: 'after' }, 4),
      undefined,
      found,
    ],
    [
      'inside the turn before',
      TWO.toSpliced(2, 0, tool),
      cursor(after('a'), 2),
      undefined,
      undefined,
    ],
    ['a silent turn between', [...TWO, end, prompt()], cursor(after('a'), 4), undefined, undefined],
    ['before a replayed prompt', TWO.with(3, prompt('u')), cursor(before, 0), undefined, found],
    ['before a live prompt', TWO, cursor(before, 4), undefined, found],
    ['before an earlier prompt', TWO, cursor(before, 1), undefined, undefined],
    ['Claude', TWO, [], claude('0.101.0'), { turns: 1, messageId: 'a' }],
    ['an earlier Claude', TWO, [], claude('0.49.0'), undefined],
    ['Claude, stopped in a tool call', TWO.with(1, tool), [], claude('1.0.0'), undefined],
  ]) {
    assert.deepEqual(forkPointOf(timeline, timeline.length - 1, cursors, agent), expected, what);
  }
});
