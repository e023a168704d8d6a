import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { script, scriptedAgent, serve, tempFolder } from '../../test/fixtures/gateway/harness.js';
import { median, ms } from '../lab/figures.js';

/** Answers each IPC message with the CPU time that the gateway has used. */
const PROBE = 'data:text/javascript,process.on("message", () => process.send(process.cpuUsage()))';

const ROUNDS = 3;

const KINDS = {
  'reply (2 MB in 24-character chunks)': (times) => ['count', '', 8500 * times, { padding: 18 }],
  'tool calls (50,000)': (times) => ['calls', 5000 * times],
};

/** Each round has its own gateway, because one keeps its ended runs, up to `limits.maxRunBytes`. */
async function round(stepOf) {
  const config = join(tempFolder(), 'config.json');
  writeFileSync(config, JSON.stringify({ agents: { a: scriptedAgent().config } }));
  const { child, url, token, exited } = await serve(['--config', config], {
    nodeArgs: ['--max-old-space-size=256', '--import', PROBE],
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const headers = { authorization: `Bearer ${token}` };
  const post = async (path, body) =>
    (await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) })).text();

  async function cpuMs() {
    child.send('measure');
    const [{ user, system }] = await once(child, 'message');
    return (user + system) / 1000;
  }

  async function cost(step) {
    const threadId = randomUUID();
    const messages = [{ id: 'm', role: 'user', content: script(step) }];
    const before = await cpuMs();
    assert.match(
      (await post('/ag-ui', { threadId, runId: 'r', messages })).slice(-300),
      /end_turn/,
    );
    const used = (await cpuMs()) - before;
    await post(`/v2/tasks/${threadId}/stop`);
    return used;
  }

  try {
    await cost(stepOf(1));
    return { short: await cost(stepOf(1)), long: await cost(stepOf(10)) };
  } finally {
    child.kill();
    await exited;
  }
}

export default async function* agUi() {
  for (const [name, stepOf] of Object.entries(KINDS)) {
    const rounds = [];
    while (rounds.length < ROUNDS) rounds.push(await round(stepOf));
    const [short, long] = ['short', 'long'].map((key) => median(rounds.map((one) => one[key])));
    yield {
      what: `Gateway CPU at ten times the AG-UI ${name}, in a 256 MB heap`,
      value: long / short,
      limit: 12,
      aim: 10,
      figures: `${ms(long)} against ${ms(short)}`,
    };
  }
}
