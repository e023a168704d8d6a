// Against the build. What the gateway keeps of a peer's messages adds up over its conversations and
// connections, and in each test that sum is more than the heap.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { describe } from 'node:test';
import * as ag from '../../fixtures/ag-ui/harness.js';
import { script } from '../../fixtures/gateway/harness.js';
import { assertSomeRefused, CONNECTIONS, CONVERSATIONS, FULL } from './bulky-gateway.js';
import { openRelay, outcomeOf, repeat, survives } from './bulky-gateway.js';

const storeConversations = (wire) =>
  repeat(CONVERSATIONS, async () => {
    const sessionId = await wire.create();
    await wire.prompt([]);
    await wire.request('session/close', { sessionId });
    return sessionId;
  });

describe('large options', () => {
  survives('in updates are skipped with a notice', 'update', async (open) => {
    const wire = await open();
    await repeat(CONVERSATIONS, () => wire.create());
    await assert.rejects(wire.prompt([]), FULL);
    const notices = wire
      .all('session/update')
      .flatMap(({ params }) => params.update.description ?? []);
    assert.match(notices[0], FULL);
  });

  survives('in the answers to parallel requests for conversations', 'new', async (open) => {
    const wire = await open();
    const requests = Array.from({ length: CONVERSATIONS }, () => outcomeOf(wire.create()));
    assertSomeRefused(await Promise.all(requests));
  });

  survives('in the answers to choices', 'set', async (open) => {
    const wire = await open();
    const ids = await repeat(CONVERSATIONS, () => wire.create());
    const choose = (sessionId) =>
      wire.request('session/set_config_option', { sessionId, configId: 'model', value: 'a' });
    assertSomeRefused(await Promise.all(ids.map((id) => outcomeOf(choose(id)))));
  });

  survives('in the answers to loads leave the conversations readable', 'load', async (open) => {
    const wire = await open();
    await Promise.all((await storeConversations(wire)).map((id) => wire.load(id)));
    await assert.rejects(wire.prompt([]), FULL);
  });

  survives('in stored conversations keep further ones from opening', 'new', async (open) => {
    const wire = await open();
    const ids = await storeConversations(wire);
    const outcomes = await Promise.all(ids.map((id) => outcomeOf(wire.load(id))));
    assertSomeRefused(outcomes);
    for (const sessionId of ids) await outcomeOf(wire.request('session/close', { sessionId }));
    await wire.load(ids[outcomes.findIndex((outcome) => outcome instanceof Error)]);
  });

  survives('as Gemini lists models are dropped with their conversation', 'models', async (open) => {
    await storeConversations(await open());
  });
});

describe('an agent', () => {
  survives('that fails each turn with a long message', 'failures', async (open) => {
    const wire = await open();
    await wire.create();
    await repeat(CONVERSATIONS, () => assert.rejects(wire.prompt([]), /Failed/));
  });

  survives('that ends a turn in each conversation with a large answer', 'outcome', async (open) => {
    const wire = await open();
    await repeat(CONVERSATIONS, () => wire.create().then(() => wire.prompt([])));
  });

  survives('with large capabilities', 'capabilities', async (open) => {
    const wires = await repeat(CONNECTIONS, open);
    assert.equal(wires.at(-1).hello.agentCapabilities._meta.values.length, 300_000);
  });

  survives(
    'that leaves large calls unfinished in each conversation',
    'large-calls',
    async (open) => {
      const wire = await open();
      await repeat(6, () => wire.create().then(() => wire.prompt([])));
    },
  );

  survives('that leaves many calls unfinished in each process', 'many-calls', async (open) => {
    for (const wire of await repeat(6, open)) await wire.create().then(() => wire.prompt([]));
  });
});

describe('an MCP server', () => {
  survives(
    'with large instructions is refused on further connections',
    'instructions',
    async (_, gateway) => {
      assertSomeRefused(
        await repeat(CONNECTIONS, async () => (await openRelay(gateway))('initialize')),
      );
    },
  );

  survives('with large tools is listed for any number of pages', 'tools', async (_, gateway) => {
    const lists = await repeat(CONNECTIONS, async () => (await openRelay(gateway))('tools/list'));
    assert.equal(lists.at(-1).tools.length, 1);
  });

  survives(
    'with large tools is called through the page by any number of agents',
    'tools',
    async (open) => {
      for (const wire of await repeat(CONNECTIONS, () => open('scripted'))) {
        await wire.create({ mcpServers: [{ type: 'acp', name: 'bulky', serverId: 'bulky' }] });
        void wire.prompt([['call', 'go']]);
        assert.equal((await wire.first('mcp/message')).params.params.name, 'go');
      }
    },
  );

  survives('whose tools have new names in each list', 'renamed-tools', async (_, gateway) => {
    const request = await openRelay(gateway);
    await repeat(60, async () => assert.equal((await request('tools/list')).tools.length, 1));
  });

  survives(
    'whose large errors are kept for a page that asks again',
    'errors',
    async (_, gateway) => {
      const request = await openRelay(gateway);
      const call = (id) =>
        request('tools/call', { name: 'go', _meta: { 'acp-elements/repeat': { id } } });
      await repeat(60, () => call(randomUUID()));
      const [first, again] = await repeat(2, () => call('same'));
      assert.equal(first.data.length, 2_000_000);
      assert.deepEqual({ ...again }, { ...first });
    },
  );
});

describe('AG-UI threads', () => {
  async function run(gateway, threadId, body) {
    const response = await ag.send(gateway, 'POST', '/ag-ui?agent=scripted', {
      threadId,
      runId: randomUUID(),
      messages: [],
      ...body,
    });
    const last = (await ag.readUntil(ag.eventsOf(response))).at(-1);
    assert.equal(last.type, 'RUN_FINISHED', last.message);
    return last;
  }
  const prompt = (...steps) => ({
    messages: [{ id: 'm', role: 'user', content: script(...steps) }],
  });

  const greet = (count) => (_, gateway) =>
    repeat(count, () => run(gateway, randomUUID(), prompt(['say', 'Hello'])));

  survives('on a server with large tools', 'tools', greet(20), 256);
  survives('on a server with large Apps', 'Apps', greet(CONNECTIONS));

  survives('whose Apps have large results', 'results', async (_, gateway) => {
    const use = (label) => ['use', 'bulky', 'a', { label }];
    await repeat(CONNECTIONS, () => run(gateway, randomUUID(), prompt(...[...'1234'].map(use))));
  });

  survives('whose Apps read large resources', 'Apps', async (_, gateway) => {
    const read = { serverId: 'bulky', method: 'resources/read', params: { uri: 'ui://a' } };
    const body = { forwardedProps: { __proxiedMCPRequest: read } };
    for (const threadId of await repeat(CONNECTIONS, randomUUID)) {
      const { result } = (await repeat(6, () => run(gateway, threadId, body))).at(-1);
      assert.equal(result.contents[0].text.length, 2_000_000);
    }
  });
});
