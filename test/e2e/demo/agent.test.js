// The demo agent as a process, behind the headless client.
import { ndJsonStream } from '@agentclientprotocol/sdk';
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { createClient } from '../../../src/session/client.ts';
import { until } from '../../support/until.js';

const AGENT = fileURLToPath(new URL('../../../dist/demo/agent.js', import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), 'acp-test-'));
after(() => rmSync(cwd, { recursive: true }));

function start(t, policy = 'allow') {
  const env = { DEMO_AGENT_FAST: '1', DEMO_AGENT_DATA: join(cwd, 'data') };
  const child = spawn(process.execPath, [AGENT], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const stream = ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
  const client = createClient({ stream, policy });
  t.after(() => {
    client.close();
    child.kill();
  });
  return client;
}

const textOf = (session) =>
  session
    .getSnapshot()
    .timeline.flatMap(({ role, content }) => (role === 'agent' ? content : []))
    .map(({ text }) => text ?? '')
    .join('');

test('every command plays, with nothing that the client has to skip', async (t) => {
  const client = start(t);
  const problems = [];
  client.on('problem', (problem) => problems.push(problem));
  const session = await client.newSession({ cwd });
  const { commands } = await until(
    () => session.getSnapshot().commands[0] && session.getSnapshot(),
  );
  for (const { name } of commands) {
    if (['count', 'crash', 'signin'].includes(name)) continue;
    assert.equal(await session.prompt(`/${name}`), name === 'stop' ? 'max_tokens' : 'end_turn');
  }
  await session.prompt([{ type: 'image', mimeType: 'image/png', data: 'AAAA' }]);
  await session.prompt('Sing <b>loudly</b>');

  const { timeline, terminals, plans, usage } = session.getSnapshot();
  assert.deepEqual(problems, []);
  assert.deepEqual(
    new Set(timeline.map(({ type }) => type)),
    new Set(['message', 'tool', 'notice', 'compaction', 'subagent', 'turn-end']),
  );
  assert.equal(Object.values(terminals)[0].exit.code, 1);
  assert.ok(plans[0].entries.every(({ status }) => status === 'completed'));
  assert.ok(usage.cost.amount > 0);
  assert.match(textOf(session), /None of my MCP servers has `draw_diagram`/);
  assert.match(textOf(session), /image\/png, 3 bytes/);
  assert.match(textOf(session), /Sing \\<b\\>loudly/);
  assert.match(readFileSync(join(cwd, 'retry.js'), 'utf8'), /attempts = 4/);

  await assert.rejects(session.prompt('/signin'));
  assert.equal(client.getSnapshot().status, 'auth-required');
  await client.authenticate('guest');
  assert.equal(await session.prompt('/signin'), 'end_turn');
});

test('it writes only as the mode and the user allow, stops when told, and loads', async (t) => {
  const folder = mkdtempSync(join(cwd, 'work-'));
  const session = await start(t, 'deny').newSession({ cwd: folder });
  await session.prompt('/diff');
  await session.setMode('plan');
  await session.prompt('/diff');
  assert.ok(!existsSync(join(folder, 'retry.js')));
  await session.setMode('edit');
  await session.prompt('/diff');
  assert.ok(existsSync(join(folder, 'retry.js')));

  const counting = session.prompt('/count');
  await until(() => textOf(session).includes('1 2 '));
  session.cancel();
  assert.equal(await counting, 'cancelled');

  const loaded = await start(t).loadSession(session.id, { cwd: folder });
  assert.equal(textOf(loaded), textOf(session));
});
