// Holds 100 streaming conversations on one gateway, ten times over, and reports its memory.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import {
  isAlive,
  PERMISSION,
  scriptedAgent,
  serve,
  tempFolder,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { until } from '../../support/until.js';

const ROUNDS = 10;
const CONVERSATIONS = 100;
/** Fewer than the conversations, because the agents take far more memory than the gateway. */
const PROCESSES = Number(process.env.LOAD_PROCESSES ?? 20);
const CHUNKS = 200;
const WARM_ROUNDS = 2;
const MAX_GROWTH = 1.05;
const DEADLINE_MS = 15 * 60_000;

const agent = scriptedAgent('--store', tempFolder());
const config = join(tempFolder(), 'config.json');
const limits = { maxProcesses: PROCESSES, graceMs: 100 };
writeFileSync(config, JSON.stringify({ agents: { a: agent.config }, limits, logLevel: 'warn' }));
const gateway = await serve(['--config', config], {
  nodeArgs: ['--expose-gc', '--import', new URL('probe.js', import.meta.url).href],
  stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
});
process.on('exit', () => gateway.child.kill());
setTimeout(() => assert.fail('The run took too long.'), DEADLINE_MS).unref();

async function memory() {
  gateway.child.send('measure');
  return (await once(gateway.child, 'message'))[0];
}

/** Apart from the launcher of git, which stays for a minute. */
const children = () =>
  execFileSync('ps', ['-A', '-o', 'ppid=,args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => parseInt(line) === gateway.child.pid)
    .filter((line) => !line.includes('acp-elements-launcher')).length;

/** Each turn streams, stops at a permission so that all are open at once, and streams again. */
async function round() {
  const wires = await Promise.all(Array.from({ length: PROCESSES }, () => Wire.open(gateway)));
  const stream = (label) => ['count', label, CHUNKS / 2, { pauseMs: 20, padding: 16 }];
  const conversations = [];
  for (let i = 0; i < CONVERSATIONS; i++) {
    const wire = wires[i % PROCESSES];
    conversations.push({ wire, sessionId: await wire.create() });
  }
  const turns = conversations.map(({ wire, sessionId }) =>
    Object.assign(wire, { sessionId }).prompt([stream('a'), ['ask'], stream('b')]),
  );
  const asked = () => wires.flatMap((wire) => wire.all(PERMISSION));
  await until(() => asked().length === CONVERSATIONS, 'every turn to be open', 120_000);
  const loaded = await memory();
  for (const wire of wires) for (const request of wire.all(PERMISSION)) wire.allow(request);
  await Promise.all(turns);

  // Beside its chunks each has its commands, the answer to its question, a start and an end.
  const expected = Array.from({ length: CHUNKS + 4 }, (_, i) => i + 1);
  for (const { wire, sessionId } of conversations) {
    const own = wire.messages.filter(({ params }) => params?.sessionId === sessionId);
    assert.deepEqual(
      own.flatMap(({ params }) => params._meta?.['acp-elements'].seq ?? []),
      expected,
    );
  }
  await Promise.all(wires.map((wire) => wire.cut()));
  await until(() => children() === 0 && !agent.pids().some(isAlive), 'every process to end');
  return { loaded, after: await memory() };
}

const held = ({ heapUsed, external }) => heapUsed + external;
const mb = (bytes) => Number((bytes / 1e6).toFixed(1));

console.log(`${CONVERSATIONS} conversations of ${CHUNKS} chunks in ${PROCESSES} agent processes`);
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`);
const rounds = [];
while (rounds.length < ROUNDS) rounds.push(await round());
console.table(
  Object.fromEntries(
    rounds.map(({ loaded, after }, i) => [
      `round ${i + 1}`,
      {
        'heap, loaded (MB)': mb(held(loaded)),
        'heap, after (MB)': mb(held(after)),
        'per conversation (kB)': Math.round((held(loaded) - held(after)) / CONVERSATIONS / 1e3),
        'RSS, loaded (MB)': mb(loaded.rss),
      },
    ]),
  ),
);

const growth = held(rounds.at(-1).after) / held(rounds[WARM_ROUNDS].after);
assert.ok(growth < MAX_GROWTH, `The heap grew ${growth.toFixed(2)} times.`);
assert.equal(agent.pids().length, ROUNDS * PROCESSES);
gateway.child.kill();
assert.equal(await gateway.exited, 0);
console.log(
  `Heap after round ${ROUNDS} against round ${WARM_ROUNDS + 1}: ${growth.toFixed(3)}×. No process is left.`,
);
