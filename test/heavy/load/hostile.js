// 100 honest conversations beside a mix of bad clients, agents and servers, on a gateway with a
// 256 MB heap. Quiet and hostile periods take turns, so that both meet the same load on the machine.
import assert from 'node:assert/strict';
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { constants, loadavg, setPriority } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { median, quantile } from '../../../bench/lab/figures.js';
import { scriptedAgent, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { storeConversations } from './stored.js';

const [USERS, CONVERSATIONS] = [20, 100];
const ROUNDS = Number(process.env.LOAD_ROUNDS ?? 5);
/** The pace of memory.js. */
const CHUNK_MS = Number(process.env.LOAD_CHUNK_MS ?? 20);
const CHUNKS = 2000 / CHUNK_MS;
const PING_MS = 5;
const [MIN_PERIOD_MS, MAX_QUIET_MS] = [5000, 15_000];
const MAX_RATIO = 3;
const MAX_LOG_BYTES = 2_000_000;
const DEADLINE_MS = (ROUNDS + 1) * 6 * 60_000;

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const badPeer = { command: process.execPath, args: [here('bad-peer.js')] };
const config = {
  agents: { a: scriptedAgent('--store', tempFolder()).config, mute: badPeer },
  mcpServers: { deep: badPeer },
  cwd: tempFolder(),
  dataDir: tempFolder(),
  workspace: true,
  limits: { maxProcesses: USERS + 20, startMs: 30_000 },
};
execFileSync('git', ['init', '--quiet'], { cwd: config.cwd });
// Snapshots skip that folder, so the file costs the honest turns nothing.
mkdirSync(join(config.cwd, 'node_modules'));
writeFileSync(join(config.cwd, 'node_modules/large.txt'), '.'.repeat(2 ** 20));
storeConversations(config, 'hoarder', 5000);
setTimeout(() => assert.fail('The run took too long.'), DEADLINE_MS).unref();

const logFile = join(tempFolder(), 'log');
let finished = false;

/** Each child ends when this process does. `ask` sends a message and resolves with the answer. */
function start(name, execArgv = []) {
  const stdio = ['ignore', 'inherit', openSync(logFile, 'a'), 'ipc'];
  // Linux may share the CPU by session, and a gateway has its own.
  const child = fork(here(name), { execArgv, stdio, detached: true });
  child.on('exit', () => {
    assert.ok(finished, `${name} ended early:\n${readFileSync(logFile, 'utf8').slice(-4000)}`);
  });
  const ask = async (message) => (child.send(message), await once(child, 'message'))[0];
  return { pid: child.pid, ask };
}

const { LOAD_PROFILE } = process.env;
const profiling = LOAD_PROFILE ? ['--cpu-prof', `--cpu-prof-dir=${LOAD_PROFILE}`] : [];
const gateway = start('gateway.js', ['--max-old-space-size=256', ...profiling]);
const { port, sitePort } = await gateway.ask(config);
const second = start('gateway.js');
const secondPort = (await second.ask(config)).port;
const open = (user) => Wire.open({ acpUrl: `ws://127.0.0.1:${port}/acp`, token: `user${user}` });

const wires = [];
while (wires.length < USERS) wires.push(await open(wires.length));
const conversations = new Map();
for (let i = 0; i < CONVERSATIONS; i++) {
  const user = i % USERS;
  conversations.set(await wires[user].create(), { user, turns: 0, seq: 0, text: '' });
}

/** Checks that no record is missing or repeated, and frees the messages. */
function takeRecords(wire, into) {
  for (const { params } of wire.messages.splice(0)) {
    const seq = params?._meta?.['acp-elements']?.seq;
    if (!seq) continue;
    const conversation = into.get(params.sessionId);
    assert.equal(seq, ++conversation.seq, 'A record is lost or repeated.');
    if (params.update?.sessionUpdate === 'agent_message_chunk') {
      conversation.text += params.update.content.text;
    }
  }
}

let talking = true;
const talks = [...conversations].map(async ([sessionId, conversation], index) => {
  const wire = wires[conversation.user];
  await delay((index * (CHUNKS + 1) * CHUNK_MS) / CONVERSATIONS);
  for (; talking; conversation.turns++) {
    await Object.assign(wire, { sessionId }).prompt([['count', '', CHUNKS, { pauseMs: CHUNK_MS }]]);
    takeRecords(wire, conversations);
  }
});

/** The pauses between the chunks of each reply, as its reader sees them. Any stall adds to CHUNK_MS. */
const pauses = [];
for (const wire of wires) {
  wire.socket.on('message', () => {
    const { params } = wire.messages.at(-1) ?? {};
    const conversation = conversations.get(params?.sessionId);
    if (!conversation) return;
    const now = params.update?.sessionUpdate === 'agent_message_chunk' && performance.now();
    if (now && conversation.chunkAt) pauses.push(now - conversation.chunkAt);
    conversation.chunkAt = now;
  });
}

/** Pings at a fixed rate without waiting for answers, so that a stall counts for all its length. */
async function pingsDuring(period) {
  const pings = [];
  pauses.length = 0;
  const timer = setInterval(() => {
    const sent = performance.now();
    const answered = wires[pings.length % USERS].request('_acp-elements/ping');
    pings.push(answered.then(() => performance.now() - sent));
  }, PING_MS);
  await period.finally(() => clearInterval(timer));
  const times = await Promise.all(pings);
  const [p99, max, pause] = [quantile(times, 0.99), quantile(times, 1), quantile(pauses, 0.99)];
  return { median: median(times), p99, max, pause };
}

const clients = start('bad-clients.js');
// They stand for other machines, which would take no CPU from this one.
setPriority(clients.pid, constants.priority.PRIORITY_LOW);
const autogroup = `/proc/${clients.pid}/autogroup`;
if (existsSync(autogroup)) writeFileSync(autogroup, String(constants.priority.PRIORITY_LOW));
const honest = { user: 'user0', sessionId: conversations.keys().next().value };
const faults = new Set(await clients.ask({ port, sitePort, secondPort, honest }));
const note = (found) => found.forEach((fault) => faults.add(fault));

await delay(MIN_PERIOD_MS);
const rounds = [];
while (rounds.length < ROUNDS) {
  const started = performance.now();
  const round = Promise.all([clients.ask('round').then(note), delay(MIN_PERIOD_MS)]);
  const hostile = await pingsDuring(round);
  const tookMs = performance.now() - started;
  const quiet = await pingsDuring(delay(Math.min(tookMs, MAX_QUIET_MS)));
  rounds.push({ quiet, hostile, tookMs, ratio: hostile.p99 / quiet.p99 });
  console.log(
    `Round ${rounds.length}: ${rounds.at(-1).ratio.toFixed(1)}× in ${Math.round(tookMs / 1000)} s`,
  );
}
note(await clients.ask('finish'));
talking = false;
await Promise.all(talks);

const reply = Array.from({ length: CHUNKS }, (_, i) => `${i} `).join('');
for (const [sessionId, live] of conversations) {
  assert.equal(live.text, reply.repeat(live.turns));
  const [wire, stored] = [wires[live.user], { seq: 0, text: '' }];
  await wire.request('session/close', { sessionId });
  takeRecords(wire, conversations);
  await wire.load(sessionId);
  takeRecords(wire, new Map([[sessionId, stored]]));
  assert.equal(stored.text, live.text, 'The store has lost a record.');
}

finished = true;
const [{ peakHeap }] = await Promise.all([gateway.ask('close'), second.ask('close')]);
const fixed = (value) => Number(value.toFixed(1));
const figures = ({ median, p99, max }) => [median, p99, max].map(fixed).join(' / ');
console.table(
  rounds.map(({ quiet, hostile, tookMs, ratio }) => ({
    'quiet: median / p99 / max (ms)': figures(quiet),
    'hostile: median / p99 / max (ms)': figures(hostile),
    'p99 ratio': fixed(ratio),
    'p99 between chunks (ms)': `${fixed(quiet.pause)} to ${fixed(hostile.pause)}`,
    'mix (s)': fixed(tookMs / 1000),
  })),
);
const ratio = median(rounds.map((round) => round.ratio));
const records = [...conversations.values()].reduce((sum, { seq }) => sum + seq, 0);
const logBytes = statSync(logFile).size;
console.log(
  `Median p99 ratio ${ratio.toFixed(2)}×. ${records} records, none lost. Peak heap ` +
    `${fixed(peakHeap / 1e6)} MB, log ${fixed(logBytes / 1e3)} kB, load average ${fixed(loadavg()[0])}.`,
);
assert.deepEqual([...faults], []);
assert.ok(logBytes < MAX_LOG_BYTES, 'The log is not bounded.');
assert.ok(
  ratio <= MAX_RATIO,
  `The honest users' p99 ping is over ${MAX_RATIO}× that of a quiet run.`,
);
process.exit();
