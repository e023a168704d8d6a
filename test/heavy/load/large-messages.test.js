// Against the build. Each message is within the limit, and together they are more than the heap.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { PERMISSION, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { startPostgres } from '../../support/postgres.js';
import { until } from '../../support/until.js';
import { startSmall } from './small-gateway.js';

const MB = 1_000_000;
const AGENTS = 12;
const SIZE = 25;

async function start(t, more) {
  const { gateway, unlessEnded } = await startSmall(t, more);
  const together = (items, work) => unlessEnded(Promise.all(items.map(work)));
  const open = () => together([...Array(AGENTS)], () => Wire.open(gateway));
  const wires = await open();
  t.after(() => wires.forEach((wire) => wire.cut()));
  await together(wires, (wire) => wire.create());
  return { gateway, wires, open, together };
}

const large = (...step) => ['large', SIZE, '.', ...step];
/** Forgets the messages, which this process has no more room for than the gateway. */
const takeLength = (wire) => [wire.text.length, (wire.messages.length = 0)][0];

let postgres;
before(async () => (postgres = await startPostgres()));
after(() => postgres.close());

for (const store of ['files', 'PostgreSQL']) {
  const options = async () =>
    store === 'files' ? {} : { database: await postgres.createDatabase() };

  describe(`with ${store}, ${AGENTS} conversations at once`, () => {
    it(`carry ${SIZE} MB each to pages that are not reading, and open again`, async (t) => {
      const { wires, open, together } = await start(t, await options());
      const lengths = await together(wires, async (wire) => {
        const turn = wire.prompt([large('say', '$LARGE')]);
        await until(() => wire.socket._socket.bytesRead > MB, 'the reply', 240_000);
        await holdUntilAll(wire, wires);
        await turn;
        await wire.request('session/close', { sessionId: wire.sessionId });
        await wire.cut();
        return takeLength(wire);
      });
      assert.deepEqual(lengths, Array(AGENTS).fill(SIZE * MB));

      const again = await together(await open(), async (wire, index) => {
        await wire.load(wires[index].sessionId);
        return takeLength(wire);
      });
      assert.deepEqual(again, lengths);
    });

    it(`are greeted with ${SIZE} MB each`, async (t) => {
      const { wires } = await start(t, await options());
      const hello = { protocolVersion: 1, clientInfo: { name: '.'.repeat(SIZE * MB) } };
      for (const wire of wires)
        assert.ok(
          await Promise.race([wire.request('initialize', hello), wire.closed.then(() => false)]),
        );
    });

    it('carry the largest message, in characters that take two bytes of heap', async (t) => {
      const { wires, together } = await start(t, await options());
      const lengths = await together(wires.slice(0, 3), async (wire) => {
        await wire.prompt([['large', 33, '→'.padEnd(1000, '.'), 'say', '$LARGE']]);
        return takeLength(wire);
      });
      assert.deepEqual(lengths, Array(3).fill(33 * MB));
    });

    it('give back their large saved values', async (t) => {
      const { gateway, wires, together } = await start(t, await options());
      const text = 'x'.repeat(SIZE * MB);
      const value = [{ id: 'queued', content: [{ type: 'text', text }], held: true }];
      for (const wire of wires) {
        const { sessionId } = wire;
        await wire.prompt([]);
        await wire.request('_acp-elements/save', { sessionId, key: 'queue', value });
        await wire.request('session/close', { sessionId });
        await wire.cut();
      }
      const lengths = await together(wires, async ({ sessionId }) => {
        const wire = await new Wire(gateway).opened;
        const _meta = { 'acp-elements': { instance: 'other', saved: true } };
        await wire.request('initialize', { protocolVersion: 1, _meta });
        await wire.load(sessionId);
        const [queued] = wire.messages.splice(0).find(({ params }) => params?.key).params.value;
        return queued.content[0].text.length;
      });
      assert.deepEqual(lengths, Array(AGENTS).fill(SIZE * MB));
    });
  });
}

/** Reads nothing until every page has the start of its reply. */
async function holdUntilAll(wire, wires) {
  wire.socket.pause();
  wire.isHeld = true;
  await until(() => wires.every(({ isHeld }) => isHeld), 'the other replies', 240_000);
  wire.socket.resume();
}

describe(`${AGENTS} agents at once`, () => {
  const call = { sessionUpdate: 'tool_call', toolCallId: 'c', title: 'Write', status: 'pending' };
  const option = { id: 'model', name: '$LARGE', type: 'select', options: [] };
  const STEPS = {
    'the input of an open tool call': ['update', { ...call, rawInput: { text: '$LARGE' } }],
    'its title': ['update', { ...call, title: '$LARGE' }],
    'its id': ['update', { ...call, toolCallId: '$LARGE' }],
    'an option': ['update', { sessionUpdate: 'config_option_update', configOptions: [option] }],
    'a mode': ['update', { sessionUpdate: 'current_mode_update', currentModeId: '$LARGE' }],
    'their usage': ['update', { sessionUpdate: 'usage_update', cost: { currency: '$LARGE' } }],
    'an answer': ['spend', { note: '$LARGE' }],
    'an error': ['fail', '$LARGE'],
    'a vendor’s notification': ['notify', '_test/large', { text: '$LARGE' }],
    noise: ['print', '$LARGE{"jsonrpc":"2.0","method":"_test/hello"}\n'],
  };
  for (const [what, step] of Object.entries(STEPS)) {
    it(`send ${SIZE} MB as ${what}`, async (t) => {
      const { wires, together } = await start(t);
      const gate = join(tempFolder(), 'open');
      const endsTurn = ['spend', 'fail'].includes(step[0]);
      const steps = [
        large(...step),
        ...(endsTurn
          ? []
          : [
              ['say', 'sent'],
              ['await', gate],
            ]),
      ];
      let sent = 0;
      const outcomes = await together(wires, async (wire) => {
        const turn = wire.prompt(steps).catch((error) => error);
        if (!endsTurn) await until(() => wire.text === 'sent', 'the update', 240_000);
        wire.messages.length = 0;
        if (++sent === AGENTS) writeFileSync(gate, '');
        const { stopReason, data } = await turn;
        return stopReason ?? data.problem.code;
      });
      assert.deepEqual(new Set(outcomes), new Set([endsTurn ? 'message-too-large' : 'end_turn']));
    });
  }

  it('ask large questions, and those past the gateway’s share are refused', async (t) => {
    const { wires, together } = await start(t);
    const question = { toolCall: { toolCallId: 'c', rawInput: '$LARGE' }, options: [] };
    const fates = await together(wires, (wire) => {
      wire.prompt([large('request', PERMISSION, question)]);
      const fate = () =>
        wire.all(PERMISSION)[0] ? 'asked' : /at their limit/.exec(wire.text)?.[0];
      return until(fate, 'the question', 240_000);
    });
    assert.deepEqual(new Set(fates), new Set(['asked', 'at their limit']));
  });
});

it('drops clients that ask and never read, however small the answers', async (t) => {
  const { wires, together } = await start(t);
  const [honest, ...others] = wires;
  const ping = JSON.stringify({ id: 0, method: '_acp-elements/ping' });
  // Those that are left at the end are within the budget together.
  const open = () => others.filter(({ socket }) => socket.readyState === socket.OPEN).length;
  await together(others, async ({ socket, closed }, index) => {
    socket.pause();
    const ask = (done) =>
      index % 2 ? socket.ping(Buffer.alloc(125), done) : socket.send(ping, done);
    while (socket.readyState === socket.OPEN && open() > 1) {
      for (let count = 0; count < 5000; count++) ask();
      await Promise.race([new Promise(ask).then(nextTurn), closed]);
    }
  });
  assert.equal((await honest.prompt([['say', 'Still here']])).stopReason, 'end_turn');
});
