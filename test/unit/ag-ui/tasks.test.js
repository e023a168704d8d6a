import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import * as ag from '../../fixtures/ag-ui/harness.js';
import { startGateway } from '../../support/gateway.js';

const { readUntil, textIn } = ag;
const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'acp-tasks-')));
const demo = ag.demoAgent({ DEMO_AGENT_DATA: join(cwd, 'agent') });
const start = async () => ({
  ...(await startGateway({
    agents: { demo },
    cwd,
    dataDir: join(cwd, 'data'),
    path: '/bridge',
    authenticate: (_, token) => ({ id: token }),
  })),
  token: 'ann',
});
let gateway = await start();
after(async () => {
  await gateway.close();
  rmSync(cwd, { recursive: true, force: true });
});

const ok = (...request) => ag.ok(gateway, ...request);
const refused = (status, field, ...request) => ag.refused(status, field, gateway, ...request);
const agentCommand = [demo.command, ...demo.args];
const task = await ok('POST', '/v2/tasks', { cwd, title: 'Mine', mode: 'plan', agentCommand });
const path = `/v2/tasks/${task.taskId}`;
const prompt = (content, attachments) => ({
  input: { messages: [{ role: 'user', content, attachments }] },
});
const run = async (...message) => (await ok('POST', `${path}/run`, prompt(...message))).runId;
const listen = (runId, headers) =>
  ag.send(gateway, 'GET', `${path}/events?runId=${runId}`, undefined, { headers });
const events = async (...request) => ag.eventsOf(await listen(...request));
const all = async (...request) => readUntil(await events(...request));

test('a task has its URLs, modes and models', async () => {
  assert.equal(task.runUrl, `/bridge${path}/run`);
  assert.equal(task.currentModeId, 'plan');
  assert.deepEqual(await ok('GET', '/v2/agents'), { agents: [{ name: 'demo', title: 'demo' }] });
  const modelId = task.models.at(-1).id;
  await ok('POST', `${path}/mode`, { modeId: 'ask' });
  await ok('POST', `${path}/model`, { modelId });
  const [{ snapshot }] = ag.ofType(await all(await run('/echo First')), 'STATE_SNAPSHOT');
  assert.equal(snapshot.mode, 'ask');
  assert.equal(snapshot.configOptions.find(({ id }) => id === 'model').currentValue, modelId);
});

test('a late subscriber misses nothing, and Last-Event-ID resumes', async () => {
  const { runId } = await ok('POST', `${path}/command`, { command: 'echo', args: { args: 'Hi' } });
  const live = await all(runId);
  await ag.verify(live);
  assert.equal(textIn(live), 'Hi');
  assert.deepEqual(await all(runId), live);
  assert.deepEqual(await all(runId, { 'Last-Event-ID': live[1].sseId }), live.slice(2));
  assert.equal((await listen(runId, { 'Last-Event-ID': live.at(-1).sseId })).status, 204);
});

test('an attachment reaches the agent', async () => {
  const file = { name: 'notes.txt', mimeType: 'text/plain', data: btoa('Notes') };
  assert.match(textIn(await all(await run('Read this', [file]))), /I received.*notes/s);
});

for (const [approved, status] of [
  [true, 'completed'],
  [false, 'failed'],
]) {
  test(`an approval waits in the state, and the same run goes on (${status})`, async () => {
    const stream = await events(await run('/terminal'));
    const before = await readUntil(stream, ({ snapshot }) => snapshot?.approval.pending);
    const { callId } = before.at(-1).snapshot.approval;
    await refused(409, 'taskId', 'POST', `${path}/run`, prompt('More'));
    const contrary = { callId, approved: true, optionId: 'reject' };
    await refused(400, 'optionId', 'POST', `${path}/approval`, contrary);
    await ok('POST', `${path}/approval`, { callId, approved });
    const rest = await readUntil(stream);
    await ag.verify([...before, ...rest]);
    assert.equal(ag.ofType(rest, 'STATE_SNAPSHOT').at(-1).snapshot.approval.pending, false);
    assert.equal(ag.ofType(rest, 'TOOL_CALL_RESULT')[0].metadata.status, status);
    await refused(404, 'callId', 'POST', `${path}/approval`, { callId, approved });
  });
}

for (const verb of ['cancel', 'stop']) {
  test(`${verb} ends the run`, async () => {
    const stream = await events(await run('/count 1000'));
    const before = await readUntil(stream, ({ type }) => type === 'TEXT_MESSAGE_CONTENT');
    assert.equal((await ok('GET', '/v2/tasks')).tasks[0].status, 'running');
    await ok('POST', `${path}/${verb}`);
    const rest = await readUntil(stream);
    await ag.verify([...before, ...rest]);
    assert.deepEqual(rest.at(-1).outcome, { type: 'cancelled' });
  });
}

test('a stopped task runs again, and outlives the gateway', async () => {
  assert.equal(textIn(await all(await run('/echo Revived'))), 'Revived');
  await gateway.close();
  gateway = await start();
  const [{ title, status }] = (await ok('GET', '/v2/tasks')).tasks;
  assert.deepEqual([title, status], ['Mine', 'idle']);
  assert.equal(textIn(await all(await run('/echo Last'))), 'Last');
  const said = (await ok('GET', `${path}/messages`)).messages.map(({ content }) => content);
  assert.deepEqual([said[0], said[1], said.at(-1)], ['/echo First', 'First', 'Last']);
});

test('tasks are their user’s alone', async () => {
  const other = { ...gateway, token: 'bob' };
  assert.deepEqual(await ag.ok(other, 'GET', '/v2/tasks'), { tasks: [] });
  await ag.refused(404, 'taskId', other, 'GET', `${path}/messages`);
  await ag.refused(404, 'taskId', other, 'DELETE', path);
  const folder = join(cwd, 'data', 'ag-ui');
  for (const name of readdirSync(folder, { recursive: true })) {
    assert.equal(statSync(join(folder, name)).mode & 0o077, 0);
  }
});

test('bad input is refused with its field', async () => {
  for (const [status, field, body] of [
    [400, 'cwd', {}],
    [403, 'cwd', { cwd: join(cwd, '..') }],
    [400, 'cwd', { cwd: join(cwd, 'absent') }],
    [400, 'agentCommand', { cwd, agentCommand: [...agentCommand, '--more'] }],
    [400, 'mcpServers', { cwd, mcpServers: { own: { command: 'own-server' } } }],
    [400, 'mode', { cwd, mode: 'nope' }],
    [404, 'resumeSessionId', { cwd, resumeSessionId: 'nope' }],
  ]) {
    await refused(status, field, 'POST', '/v2/tasks', body);
  }
  assert.equal((await ok('GET', '/v2/tasks')).tasks.length, 1);
  await refused(400, 'input.messages', 'POST', `${path}/run`, prompt(''));
  await refused(400, 'modelId', 'POST', `${path}/model`, { modelId: 'nope' });
  await refused(400, 'approved', 'POST', `${path}/approval`, { callId: 'x' });
  await refused(400, 'runId', 'GET', `${path}/events`);
  await refused(404, 'runId', 'GET', `${path}/events?runId=x`);
  await refused(404, '', 'GET', '/api/files');
});

test('a deleted task is gone, with its conversation', async () => {
  assert.equal((await ok('DELETE', path)).historyDeleted, true);
  assert.deepEqual(await ok('GET', '/v2/tasks'), { tasks: [] });
  const resumed = { cwd, resumeSessionId: task.agentSessionId };
  await refused(404, 'resumeSessionId', 'POST', '/v2/tasks', resumed);
});
