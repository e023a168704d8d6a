// Against the build. As kept.test.js, for what requests and turns keep while they are open, or leave behind.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { describe } from 'node:test';
import { until } from '../../support/until.js';
import { CONNECTIONS, CONVERSATIONS, FULL } from './bulky-gateway.js';
import { openRelay, outcomeOf, repeat, survives } from './bulky-gateway.js';

const text = (millions) => randomUUID().padEnd(millions * 1_000_000, '.');
const server = (name) => ({ mcpServers: [{ type: 'acp', name, serverId: name }] });

describe('a client', () => {
  survives('whose open requests have long ids', 'silence', async (open) => {
    for (const wire of await repeat(CONNECTIONS, open)) {
      const [id, params] = [text(8), { sessionId: await wire.create(), prompt: [] }];
      wire.send({ id, method: 'session/prompt', params });
      await wire.request('_acp-elements/ping');
    }
    await assert.rejects((await open()).request(`_${text(1)}`), /4096 characters/);
  });

  survives('that declares servers with long names', 'nothing', async (open) => {
    const wire = await open();
    const close = (sessionId) => wire.request('session/close', { sessionId });
    const outcomes = await repeat(30, () => outcomeOf(wire.create(server(text(2))).then(close)));
    assert.match(outcomes.at(-1).message, /mcpServers/);
  });

  survives('that leaves large calls to a server open', 'silence', async (_, gateway) => {
    const refusals = [];
    for (const request of await repeat(CONNECTIONS, () => openRelay(gateway))) {
      await request('initialize');
      void request('tools/call', { name: 'a', arguments: { text: text(8) } }).then((error) =>
        refusals.push(error),
      );
      await request('ping');
    }
    assert.match((await until(() => refusals[0])).message, FULL);
  });

  survives(
    'that has its agent’s large calls wait for answers that never come',
    'nothing',
    async (open) => {
      const wire = await open('scripted');
      await wire.create(server('bulky'));
      wire.socket.on('message', () => {
        const { id, method } = wire.messages.at(-1);
        const result = { resultType: 'input_required', requestState: `acp-elements:${id}` };
        if (method === 'mcp/message') wire.send({ id, result: { result } });
      });
      const params = { name: 'a', arguments: { text: '$LARGE' } };
      const call = { serverId: 'bulky', requestId: 'r', method: 'tools/call', params };
      await wire.prompt(Array(60).fill(['large', 2, '.', 'request', 'mcp/message', call]));
      assert.match(wire.chunks.at(-1), FULL);
      await wire.request('session/close', { sessionId: wire.sessionId });
      assert.ok(await wire.create());
    },
  );
});

describe('an agent', () => {
  survives('that reports a large usage in each running turn', 'usage', async (open) => {
    const wire = await open();
    await repeat(CONVERSATIONS, async () => {
      await wire.create();
      void wire.prompt([]);
      await wire.first('session/update');
      wire.messages.length = 0;
    });
  });

  survives('with many subagents in each process', 'subagents', async (open) => {
    const run = async (wire) => outcomeOf(wire.create().then(() => wire.prompt([])));
    const outcomes = await repeat(CONNECTIONS, async () => run(await open()));
    assert.match(outcomes.find((outcome) => outcome instanceof Error).message, FULL);
  });

  survives(
    'that changes many files in each conversation goes on without snapshots',
    'nothing',
    async (open) => {
      const wire = await open('scripted');
      const write = (label) =>
        `for i in $(seq 6000); do echo ${label} > ${'f'.repeat(200)}$i; done`;
      const changes = (sessionId) => wire.request('_acp-elements/changes/list', { sessionId });
      const ids = await repeat(6, async () => {
        const sessionId = await wire.create();
        assert.equal((await wire.value(['shell', write(sessionId)])).code, 0);
        return sessionId;
      });
      assert.match((await changes(ids.at(-1))).problem.message, /memory/);
      for (const sessionId of ids) await wire.request('session/delete', { sessionId });
      await wire.create();
      await wire.prompt([['shell', write('again')]]);
      assert.equal((await changes(wire.sessionId)).total, 6000);
    },
  );
});
