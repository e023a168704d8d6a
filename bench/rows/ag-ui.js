import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { script, scriptedAgent, serve, tempFolder } from '../../test/fixtures/gateway/harness.js';
import { medians, ms } from '../lab/figures.js';

/** Answers each IPC message with the CPU time that the gateway has used. */
const PROBE = 'data:text/javascript,process.on("message", () => process.send(process.cpuUsage()))';

const KINDS = {
  'reply (2 MB in 24-character chunks)': (times) => ['count', '', 8500 * times, { padding: 18 }],
  'tool calls (50,000)': (times) => ['calls', 5000 * times],
};

export default async function* agUi() {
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
    for (const [name, stepOf] of Object.entries(KINDS)) {
      await cost(stepOf(1));
      const [short, long] = await medians(3, ...[1, 10].map((times) => () => cost(stepOf(times))));
      yield {
        what: `Gateway CPU at ten times the AG-UI ${name}, in a 256 MB heap`,
        value: long / short,
        limit: 12,
        aim: 10,
        figures: `${ms(long)} against ${ms(short)}`,
      };
    }
  } finally {
    child.kill();
    await exited;
  }
}
