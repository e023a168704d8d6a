import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { marked } from 'marked';
import { toMarkdown } from '../../../src/conversation/connection/markdown.ts';
import { byDay } from '../../../src/elements/acp-history/days.ts';
import { createClient } from '../../../src/session/client.ts';
import { createMockAgent } from '../../../src/testing/mock-agent.ts';
import { script } from '../../fixtures/gateway/harness.js';
import { gate, withCode } from '../../support/session.js';
import { startChatGateway, Tab } from './rig.js';

const KEEP = { keepRunning: true };
const hasStatus = (tab, id, status) =>
  tab.until(({ activity }) => activity.find((one) => one.id === id)?.status === status);
const titlesOf = (summaries) => summaries.map(({ title }) => title);

describe('several conversations, and their history', { concurrency: 3 }, () => {
  let gateway;
  before(async () => (gateway = await startChatGateway()));
  after(() => gateway.close());

  it('a turn that is left runs on with its queue, and every tab sees its status', async (t) => {
    const tab = await Tab.open(t, gateway);
    const other = await Tab.open(t, gateway, { token: tab.options.token });
    const stranger = await Tab.open(t, gateway);
    const { id } = tab;
    const turn = await tab.hold(['ask']);
    tab.send('queued');
    const both = (status) => Promise.all([tab, other].map((one) => hasStatus(one, id, status)));
    await tab.store.open(undefined, KEEP);
    await both('running');
    turn.open();
    await both('needs-user');
    assert.deepEqual([tab.state.permissions, stranger.state.activity], [[], []]);
    assert.equal((await other.state.client.listSessions())[0].status, 'needs-user');

    const second = tab.id;
    await tab.store.open(id, KEEP);
    const { session, permissions } = tab.state;
    await tab.store.open(second, KEEP);
    session.answer(permissions[0].id, 'yes');
    await both('unread');
    await tab.until(({ client }) => client.getSnapshot().sessions.length === 1);
    await tab.reload();
    await both('unread');
    await tab.store.open(id, KEEP);
    assert.deepEqual(tab.messages('agent'), ['yes ', 'queued']);
    await both(undefined);
    await tab.store.prompt('seen as it ends');
    assert.equal((await tab.state.client.listSessions())[0].status, undefined);
  });

  it('a turn that ends with its page closed is unread, also on another gateway', async (t) => {
    const second = await startChatGateway({ dataDir: gateway.dataDir });
    t.after(() => second.close());
    const tab = await Tab.open(t, gateway);
    const { id } = tab;
    const turn = await tab.hold();
    tab.unload();
    const other = await Tab.open(t, second, { token: tab.options.token });
    await hasStatus(other, id, 'running');
    turn.open();
    await hasStatus(other, id, 'unread');
  });

  it('stops a turn in the background, in another tab, and with another agent', async (t) => {
    const tab = await Tab.open(t, gateway);
    const stop = async (by, id, agent) => {
      await hasStatus(by, id, 'running');
      await by.store.stopConversation(id, agent);
      await hasStatus(by, id, undefined);
      await tab.store.open(id, { agent });
      await tab.idle();
      assert.equal(tab.id, id);
      assert.equal(tab.state.session.getSnapshot().timeline.at(-1).stopReason, 'cancelled');
    };
    const { id } = tab;
    await tab.hold();
    tab.send('queued');
    await tab.store.open(undefined, KEEP);
    await stop(tab, id);
    assert.equal(tab.state.draft, 'queued');

    await tab.hold();
    await stop(await Tab.open(t, gateway, { token: tab.options.token }), id);
    await tab.hold();
    tab.store.chooseAgent('b');
    await tab.store.connect();
    const stranger = await Tab.open(t, gateway);
    await assert.rejects(stranger.store.stopConversation(id), withCode('session-not-found'));
    await assert.rejects(tab.store.stopConversation(id, 'c'), withCode('unknown-agent'));
    await stop(tab, id, 'a');
  });

  it('titles come from the first prompt, the agent and the user, in rising rank', async (t) => {
    const tab = await Tab.open(t, gateway);
    const { id, store, state } = tab;
    const titled = (title) => script(['update', { sessionUpdate: 'session_info_update', title }]);
    const titles = () => [tab.state.title, ...titlesOf(tab.state.history.sessions)];
    await state.client.listSessions();
    await store.prompt('  Fix the\nrouter ');
    assert.deepEqual(titles(), ['Fix the router', 'Fix the router']);
    await store.prompt(titled('Routing'));
    assert.deepEqual(titles(), ['Routing', 'Routing']);
    await store.rename(id, ' <b>Mine</b> ');
    await store.prompt(titled('The agent’s'));
    assert.deepEqual(titles(), ['<b>Mine</b>', '<b>Mine</b>']);
    for (const bad of [' ', 'x'.repeat(201)]) await assert.rejects(store.rename(id, bad));
    await store.open();
    await store.rename(id, 'Closed');
    await store.open(id);
    assert.equal(tab.state.title, 'Closed');
  });

  it('searches titles and text, and exports without ending a turn', async (t) => {
    const tab = await Tab.open(t, gateway);
    const { id, store } = tab;
    await store.prompt('Plan the trip');
    await store.prompt('To Zürich');
    await tab.hold();
    await store.open(undefined, KEEP);
    await store.prompt('Plan the party');
    await tab.reload();
    const find = async (search) => titlesOf(await tab.state.client.listSessions({ search })).sort();
    assert.deepEqual(await find('plan'), ['Plan the party', 'Plan the trip']);
    assert.deepEqual(await find('ZÜRICH plan'), ['Plan the trip']);
    assert.deepEqual(await find('nowhere'), []);
    assert.equal((await find('')).length, 2);
    const markdown = await tab.store.toMarkdown(id);
    assert.match(
      markdown,
      /^# Plan the trip\n\n## User\n\nPlan the trip\n\n## scripted\n\nPlan the trip\n/,
    );
    assert.match(await tab.store.toMarkdown(), /^# Plan the party/);
    await tab.store.open(id);
    assert.equal(tab.state.status, 'running');
  });

  it('does the same without a gateway, and searches titles over all pages', async (t) => {
    const end = gate();
    const onPrompt = (turn) => (turn.text === 'Slow one' ? end : undefined);
    const client = createClient({ agent: createMockAgent({ onPrompt, pageSize: 1 }) });
    t.after(() => client.close());
    const tab = await Tab.open(t, undefined, { client });
    const { id } = tab;
    tab.send('Slow one');
    await tab.store.open(undefined, KEEP);
    await tab.store.prompt('Quick one');
    await hasStatus(tab, id, 'running');
    end.open();
    await hasStatus(tab, id, 'unread');
    assert.deepEqual(titlesOf(await client.listSessions({ search: 'SLOW' })), ['Slow one']);
    await assert.rejects(tab.store.rename(id, 'x'), withCode('unsupported'));
    await tab.store.open(id);
    assert.deepEqual(tab.state.activity, []);
  });

  it('nothing in an export breaks out of its block', () => {
    const text = (text) => ({ type: 'text', text });
    const content = [
      { type: 'content', content: text('```\n# output') },
      { type: 'diff', path: '/a', oldText: 'old\n', newText: 'new\n' },
      { type: 'terminal', terminalId: 't' },
    ];
    const timeline = [
      {
        type: 'message',
        role: 'user',
        content: [text('Go'), { type: 'image' }],
        origin: { app: 'B' },
      },
      { type: 'tool', title: '<img src=x>\n# title', status: 'failed', content },
      { type: 'message', role: 'agent', content: [text('~~~js\ncut off')] },
      { type: 'turn-end', stopReason: 'cancelled' },
      { type: 'message', role: 'user', content: [text('Again')] },
    ];
    const markdown = toMarkdown({ timeline, terminals: { t: { output: 'ok\n' } } }, 'a\n*b*');
    const of = (type) =>
      marked.lexer(markdown).flatMap((token) => (token.type === type ? token.text : []));
    assert.deepEqual(of('heading'), ['a \\*b\\*', 'B (App)', 'Agent', 'User']);
    assert.deepEqual(of('code'), ['```\n# output', '--- /a\n-old\n+new', 'ok', 'cut off']);
    assert.doesNotMatch(marked.parse(markdown), /<img/);
  });

  it('groups by calendar day, with the future as today and the undated last', () => {
    const at = (day, hour) => ({ updatedAt: new Date(2026, 2, day, hour).toISOString() });
    const items = [{}, at(29, 23), at(30, 0), at(31, 1), at(28, 0), { updatedAt: 'x' }, at(29, 0)];
    const days = byDay(items, new Date(2026, 2, 30, 0, 30));
    assert.deepEqual(
      days.map(({ daysAgo, items }) => [daysAgo, items.length]),
      [
        [0, 2],
        [1, 2],
        [2, 1],
        [undefined, 2],
      ],
    );
  });
});
