// Against the build, in a process with a small heap.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import * as ag from '../../fixtures/ag-ui/harness.js';
import { script, scriptedAgent, serve, tempFolder } from '../../fixtures/gateway/harness.js';
import { until } from '../../support/until.js';

// The gateway finds this `git` first. It notes its start and waits to be let through.
const bin = tempFolder();
const git = execFileSync('which', ['git'], { encoding: 'utf8' }).trim();
const wait = `echo >> "${bin}/started"; until [ -e "${bin}/go" ]; do sleep 0.05; done`;
writeFileSync(join(bin, 'git'), `#!/bin/sh\n${wait}\nexec "${git}" "$@"\n`, { mode: 0o755 });

const config = join(tempFolder(), 'config.json');
const limits = { maxWorkspaceRequests: 5, maxRunBytes: 3_000_000 };
const agents = { a: scriptedAgent().config };
writeFileSync(config, JSON.stringify({ agents, limits, workspace: true }));
const gateway = await serve(['--config', config], {
  nodeArgs: ['--max-old-space-size=128'],
  env: { PATH: `${bin}:${process.env.PATH}` },
});
after(() => (gateway.child.kill(), gateway.exited));

let runs = 0;
const input = (content, fields) => ({
  threadId: 't',
  runId: 'r',
  messages: [{ id: `m${++runs}`, role: 'user', content }],
  ...fields,
});
const run = async (...steps) =>
  ag.readUntil(ag.eventsOf(await ag.send(gateway, 'POST', '/ag-ui', input(script(...steps)))));
const refused = (status, field, body) => ag.refused(status, field, gateway, 'POST', '/ag-ui', body);

test('a body that is too deep or too wide is refused, and only that', async () => {
  const withState = (state) => JSON.stringify(input('[]')).replace(/}$/, `,"state":${state}}`);
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  await refused(400, 'body: A message is nested deeper', withState(`{"a":${nested(6000)}}`));
  await refused(413, 'body', withState(`[${'[],'.repeat(1_000_000)}0]`));
  await refused(400, 'messages[0]', input('', { messages: Array(900_000).fill(0) }));
  await refused(400, 'threadId', input('[]', { threadId: 'x'.repeat(5000) }));
  const withBom = `\uFEFF${withState(`{"a":${nested(250)}}`)}`;
  const events = await ag.readUntil(ag.eventsOf(await ag.send(gateway, 'POST', '/ag-ui', withBom)));
  assert.equal(events.at(-1).type, 'RUN_FINISHED');
});

test('a reply of 200 kB in small chunks arrives whole', async () => {
  const expected = Array.from({ length: 8500 }, (_, i) => `w${i} ${'.'.repeat(18)}`).join('');
  assert.equal(ag.textIn(await run(['count', 'w', 8500, { padding: 18 }])), expected);
});

test('each of many tool calls and messages is sent once, in order', async () => {
  const ids = Array.from({ length: 500 }, (_, i) => `c${i}`);
  const call = { sessionUpdate: 'tool_call', title: 'Read', status: 'completed' };
  const events = await run(
    ...ids.flatMap((toolCallId) => [
      ['say', toolCallId],
      ['update', { ...call, toolCallId }],
    ]),
  );
  const order = events.flatMap(({ type, delta, toolCallId }) =>
    type === 'TEXT_MESSAGE_CONTENT' ? delta : type === 'TOOL_CALL_RESULT' ? toolCallId : [],
  );
  assert.deepEqual(
    order,
    ids.flatMap((id) => [id, id]),
  );
});

test('an agent that sends too much in one run is stopped, and the thread goes on', async () => {
  const { code, message } = (await run(['count', '', 1000, { padding: 100_000 }])).at(-1);
  assert.equal(code, 'run-too-large');
  assert.match(message, /limits\.maxRunBytes/);
  assert.equal(ag.textIn(await run(['say', 'Back'])), 'Back');
});

test('parallel git requests wait their turn, and past the limit are refused', async () => {
  const answers = [];
  const all = Array.from({ length: 40 }, async () => {
    const response = await ag.send(gateway, 'GET', '/api/git/status');
    answers.push({ status: response.status, ...(await response.json()) });
  });
  const file = join(bin, 'started');
  const started = () => (existsSync(file) ? readFileSync(file).length : 0);
  await until(() => answers.length === 35 && started() >= 2);
  assert.equal(started(), 2);
  for (const { status, error } of answers) {
    assert.equal(status, 429);
    assert.match(error.message, /limit of 5 .*limits\.maxWorkspaceRequests/);
  }
  writeFileSync(join(bin, 'go'), '');
  await Promise.all(all);
  assert.equal(answers.filter(({ status }) => status === 200).length, 5);
  await ag.ok(gateway, 'GET', '/api/git/status');
});
