import assert from 'node:assert/strict';
import {
  appendFileSync,
  readdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import {
  hasProblem,
  PROBLEM,
  scriptedAgent,
  tempFolder,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const entriesOf = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const filesOf = (folder, pattern = /\.jsonl$/) =>
  entriesOf(folder).filter((path) => pattern.test(path));
const RECORDS = /\/\w+\.jsonl$/;

/** Starts gateways one after another on the same folders. */
function restartable(t, ...flags) {
  const agent = scriptedAgent(...flags);
  const options = { agents: { a: agent.config }, cwd: tempFolder(), dataDir: tempFolder() };
  let gateway;
  t.after(() => gateway.close());
  async function restart() {
    await gateway?.close();
    return Wire.open((gateway = await startGateway(options)));
  }
  return { agent, restart, dataDir: options.dataDir, gateway: () => gateway };
}

it('goes on after a restart through the load of the agent, past a torn record', async (t) => {
  const { restart, dataDir } = restartable(t, '--store', tempFolder());
  const wire = await restart();
  const id = await wire.create();
  await wire.request('session/set_mode', { sessionId: id, modeId: 'plan' });
  await wire.prompt([['say', 'one ']], 'first');
  void wire.prompt([['say', 'two '], ['hang']]);
  await until(() => wire.text === 'one two ');

  const again = await restart();
  assert.equal(await wire.closed, 1012);
  for (const file of filesOf(dataDir)) appendFileSync(file, '{"jsonrpc":"2.0","meth');
  const { sessions } = await again.request('session/list');
  assert.deepEqual(
    sessions.map(({ sessionId, title }) => [sessionId, title]),
    [[id, '[["say","one "]]']],
  );
  const { modes } = await again.load(id);
  assert.equal(modes.currentModeId, 'plan', 'the new process was given the mode');
  assert.equal(again.text, 'one two ');
  assert.equal((await again.turnEnd(1)).problem.code, 'gateway-stopped');
  assert.equal((await again.prompt([['say', 'twice']], 'first')).stopReason, 'end_turn');
  assert.equal(await again.value(['report', 'prompts']), 3);

  await again.load(id);
  assert.equal(again.text, 'one two 3one two 3');
  for (const path of entriesOf(dataDir)) assert.equal(statSync(path).mode & 0o077, 0, path);
});

it('opens a conversation whose agent cannot load it, and keeps repeated ids apart', async (t) => {
  const { restart } = restartable(t, '--counting');
  const wire = await restart();
  const old = await wire.create();
  await wire.prompt([['say', 'old']]);
  const unprompted = await wire.create();

  const again = await restart();
  const fresh = await again.create();
  assert.notEqual(fresh, old);
  await again.prompt([['say', 'new ']]);
  await again.load(old);
  assert.equal(again.text, 'new old');
  await assert.rejects(again.prompt([]), hasProblem('cannot-continue'));
  await again.load(unprompted);
  assert.equal(await again.value(['report', 'prompts']), 1);
  assert.equal(again.all('session/update').at(-1).params.sessionId, unprompted);
});

it('reports a crash with the end of stderr, and starts a new process on return', async (t) => {
  const { restart, gateway, agent } = restartable(t, '--store', tempFolder());
  const wire = await restart();
  const id = await wire.create();
  const stderr = `${'x'.repeat(9000)}\n\x1b[31mOut of memory\x1b[0m\n`;
  await assert.rejects(
    wire.prompt([
      ['say', 'last words'],
      ['exit', stderr, 3],
    ]),
    hasProblem('agent-exited'),
  );
  const { params: problem } = await wire.first(PROBLEM);
  assert.match(problem.message, /exited with code 3/);
  assert.match(problem.detail, /^x{1,4096}\nOut of memory$/);
  assert.deepEqual((await wire.turnEnd()).problem, problem);
  assert.equal(await wire.closed, 4000);

  const again = await Wire.open(gateway(), { id: wire.id });
  await again.load(id);
  assert.equal(again.text, 'last words');
  assert.equal(await again.value(['report', 'pid']), agent.pids()[1]);
});

it('lists in pages, closes, resumes and deletes', async (t) => {
  const { restart, agent, dataDir } = restartable(t, '--store', tempFolder());
  const wire = await restart();
  const ids = [];
  while (ids.length < 52) {
    ids.push(await wire.create());
    await wire.prompt([['say', '.']]);
  }
  const first = await wire.request('session/list');
  const second = await wire.request('session/list', { cursor: first.nextCursor });
  const listed = [...first.sessions, ...second.sessions];
  assert.deepEqual(listed.map(({ sessionId }) => sessionId).sort(), ids.toSorted());
  assert.ok(listed[0].updatedAt >= listed.at(-1).updatedAt);
  assert.equal(second.nextCursor, undefined);
  assert.deepEqual((await wire.request('session/list', { cwd: 'elsewhere' })).sessions, []);

  const { sessionId } = wire;
  const turn = wire.prompt([['say', '!'], ['hang']]);
  await until(() => wire.text.endsWith('!'));
  await wire.request('session/close', { sessionId });
  assert.equal((await turn).stopReason, 'cancelled');
  await assert.rejects(wire.prompt([]), hasProblem('session-not-open'));
  await wire.request('session/resume', { sessionId, cwd: '.' });
  assert.equal(await wire.value(['report', 'prompts']), 3);
  assert.ok(wire.text.endsWith('.!3'));

  for (const sessionId of ids) await wire.request('session/delete', { sessionId });
  assert.deepEqual(filesOf(dataDir), []);
  assert.equal(agent.count('session/delete'), ids.length);
  await assert.rejects(wire.load(sessionId), hasProblem('session-not-found'));
});

it('refuses a journal of a newer version, and forgets old ones without a prompt', async (t) => {
  const { restart, dataDir } = restartable(t);
  const wire = await restart();
  const id = await wire.create();
  const again = await restart();
  const [metadata] = filesOf(dataDir, /facts/);
  writeFileSync(metadata, readFileSync(metadata, 'utf8').replace('"version":1', '"version":2'));
  await assert.rejects(again.load(id), /stored by a newer gateway/);

  assert.deepEqual((await again.request('session/list')).sessions, []);
  assert.equal(filesOf(dataDir).length, 2);
  utimesSync(filesOf(dataDir, RECORDS)[0], 0, 0);
  await again.request('session/list');
  assert.deepEqual(filesOf(dataDir), []);
});

it('names a data folder that cannot be written', async (t) => {
  const dataDir = join(tempFolder(), 'file');
  writeFileSync(dataDir, '');
  const gateway = await startGateway({ agents: { a: scriptedAgent().config }, dataDir });
  t.after(gateway.close);
  await assert.rejects((await Wire.open(gateway)).create(), hasProblem('journal-failed'));
});
