// Editing and retrying, from the store through a gateway to an agent's process.
import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { WebSocket } from 'ws';
import { createConversation } from '../../../src/entries/session.ts';
import { script, scriptedAgent, tempFolder } from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

describe('an earlier prompt', () => {
  const agent = scriptedAgent('--store', tempFolder());
  let gateway, conversation;

  const state = () => conversation.getSnapshot();
  const timeline = () => state().session.getSnapshot().timeline;
  const of = (role) => timeline().filter((entry) => entry.role === role);
  const texts = (role) => of(role).map(({ content }) => content[0].text);
  const ended = (count) =>
    until(() => timeline().filter(({ type }) => type === 'turn-end').length === count);
  const turn = (text, cursorId) => {
    const content = { type: 'text', text };
    const anchor = { type: 'agent_message', messageId: text, position: 'after' };
    return script(
      ['update', { sessionUpdate: 'agent_message_chunk', messageId: text, content }],
      ['update', { sessionUpdate: 'cursor_update', cursorId, anchor, capabilities: { fork: {} } }],
    );
  };
  async function edit(index) {
    const { id } = of('user')[index];
    conversation.edit(id);
    return until(() => state().editing?.id === id && state().editing);
  }

  before(async () => {
    gateway = await startGateway({ agents: { scripted: agent.config } });
    conversation = createConversation({ src: gateway.acpUrl, token: gateway.token, WebSocket });
  });
  after(() => (conversation.close(), gateway.close()));

  it('is edited in a fork that has only the turns before it', async () => {
    for (const [index, text] of ['A', 'B', 'C'].entries()) {
      await conversation.prompt(turn(text, `${index + 1}`));
    }
    const original = state().session.id;
    assert.equal((await edit(1)).forks, true);
    assert.equal(state().draft, turn('B', '2'));
    conversation.setDraft(script(['report', 'prompts']));
    conversation.submit();
    conversation.submit();
    await ended(2);
    assert.deepEqual(texts('agent'), ['A', '2']);
    assert.deepEqual([state().draft, state().editing, state().notices], ['', undefined, []]);
    assert.equal(agent.count('session/fork'), 1);
    const fork = state().session.id;

    await conversation.open(original);
    assert.deepEqual(texts('agent'), ['A', 'B', 'C']);
    await conversation.open(fork);
    assert.deepEqual(texts('agent'), ['A', '2']);
  });

  it('is not sent if the agent refuses the fork, and then promises none', async () => {
    await conversation.open();
    await conversation.prompt(turn('A', 'stale'));
    await conversation.prompt(turn('B', '2'));
    await edit(1);
    conversation.submit();
    await until(() => state().notices[0]?.problem.code === 'fork-failed');
    assert.deepEqual([state().draft, state().editing.forks], [turn('B', '2'), false]);
    assert.equal(of('user').length, 2);
  });

  it('starts a new conversation if it was the first', async () => {
    const { id } = state().session;
    assert.equal((await edit(0)).forks, true);
    assert.equal(state().draft, turn('A', 'stale'));
    conversation.submit();
    await ended(1);
    assert.notEqual(state().session.id, id);
  });

  it('is retried once, and leaves the draft that its failure filled', async () => {
    const failing = script(['fail', 'Overloaded']);
    conversation.setDraft(failing);
    conversation.submit();
    await ended(2);
    await until(() => state().draft === failing);
    conversation.retryTurn();
    conversation.retryTurn();
    await ended(3);
    await conversation.prompt(script());
    assert.deepEqual(texts('user').slice(1), [failing, failing, script()]);
    assert.equal(state().draft, '');
  });
});
