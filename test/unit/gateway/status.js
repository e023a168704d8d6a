// /ready, /metrics and draining, on one gateway with files. test/heavy/cluster has several.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import express from 'express';
import { createGateway } from '../../../src/entries/gateway.ts';
import {
  hasProblem,
  http,
  scriptedAgent,
  tempFolder,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });

it('counts turns, tool calls and refusals for the operator alone, with no one’s text', async (t) => {
  const gateway = await startGateway({
    agents: { a: scriptedAgent().config },
    token: 'operator',
    authenticate: (_, token) => token === 'secret-ada' && { id: token },
    limits: { maxProcesses: 1, promptsPerHour: 3 },
  });
  t.after(gateway.close);
  const wire = await Wire.open(gateway, { token: 'secret-ada' });
  await wire.create();
  const call = { sessionUpdate: 'tool_call', toolCallId: 'c', title: 'secret' };
  await wire.prompt([
    ['update', { ...call, kind: 'read' }],
    ['update', { ...call, kind: 'secret', status: 'failed' }],
  ]);
  await assert.rejects(wire.prompt([['fail', 'secret']]));
  await assert.rejects(
    Wire.open(gateway, { token: 'secret-ada' }),
    hasProblem('too-many-processes'),
  );
  const hanging = wire.prompt([['say', 'secret'], ['hang']]);
  await until(() => wire.text);

  const url = `${gateway.url}/metrics`;
  for (const options of [{}, bearer('secret-ada')])
    assert.equal((await http(url, options)).status, 401);
  assert.equal((await http(`${gateway.url}/v2/tasks`, bearer('operator'))).status, 401);
  const has = async (...lines) => {
    const { text, headers } = await http(url, bearer('operator'));
    assert.match(headers['content-type'], /version=0\.0\.4/);
    assert.match(text, /^nodejs_eventloop_lag_p99_seconds \d/m);
    assert.doesNotMatch(text, /secret/);
    for (const line of lines) assert.ok(text.includes(`\nacp_elements_${line}\n`), line);
  };
  await has(
    ...['conversations 1', 'agent_processes 1', 'turns_running 1', 'first_update_seconds_count 2'],
    ...['turns_total{outcome="end_turn"} 1', 'turns_total{outcome="failed"} 1'],
    ...['tool_calls_total{kind="read"} 1', 'tool_calls_total{kind="other"} 1'],
    ...['tool_call_failures_total 1', 'refusals_total{limit="maxProcesses"} 1'],
    'store_seconds_count{operation="create"} 1',
  );
  wire.send({ method: 'session/cancel', params: { sessionId: wire.sessionId } });
  await hanging;
  await assert.rejects(wire.prompt([]), hasProblem('prompt-limit'));
  await has(
    'turns_running 0',
    'turns_total{outcome="cancelled"} 1',
    'refusals_total{limit="promptsPerHour"} 1',
  );
});

it('drains: fails /ready, lets a turn finish, starts no other, and cuts what outlasts drainMs', async () => {
  const agent = scriptedAgent();
  const config = { agents: { a: agent.config }, dataDir: tempFolder() };
  const gateway = await startGateway({ ...config, limits: { drainMs: 60_000 } });
  const [idle, busy] = await Promise.all([Wire.open(gateway), Wire.open(gateway)]);
  await busy.create();
  const go = join(tempFolder(), 'go');
  const turn = busy.prompt([
    ['say', 'before '],
    ['await', go],
    ['say', 'after'],
  ]);
  await until(() => busy.text);
  assert.equal((await http(`${gateway.url}/ready`)).status, 200);

  const closed = gateway.close();
  assert.deepEqual([(await http(`${gateway.url}/ready`)).status, await idle.closed], [503, 1012]);
  assert.equal(
    (await http(`${gateway.url}/acp`, { upgrade: true, ...bearer(gateway.token) })).status,
    503,
  );
  void busy.prompt([['say', 'too late']]);
  await busy.request('_acp-elements/ping');
  writeFileSync(go, '');
  assert.deepEqual([(await turn).stopReason, await busy.closed], ['end_turn', 1012]);
  assert.deepEqual([busy.text, agent.count('session/prompt')], ['before after', 1]);
  await closed;

  const hasty = await startGateway({ ...config, limits: { drainMs: 50 } });
  const wire = await Wire.open(hasty);
  await wire.create();
  void wire.prompt([['say', 'working'], ['hang']]);
  await until(() => wire.text);
  await hasty.close();
  assert.equal(await wire.closed, 1012);
});

it('leaves /ready and /metrics to a site on which it is mounted with no path', async (t) => {
  const gateway = createGateway({ dataDir: tempFolder(), logLevel: 'silent' });
  const app = express()
    .use(gateway.handle)
    .use((_, response) => response.end('mine'));
  const site = app.listen(0, '127.0.0.1');
  t.after(() => (site.close(), gateway.close()));
  await once(site, 'listening');
  for (const path of ['ready', 'metrics']) {
    assert.equal((await http(`http://127.0.0.1:${site.address().port}/${path}`)).text, 'mine');
  }
});

it('refuses a database or an address that cannot be right, and quotes no password', () => {
  for (const [config, fault] of [
    [{ database: 'mysql://ada:hunter2@db/x' }, /database: must be a URL like postgres:/],
    [{ advertise: '10.0.0.1:8787' }, /advertise: "10.0.0.1:8787" is not an address/],
    [{ advertise: 'http://0.0.0.0:8787' }, /advertise: /],
  ]) {
    assert.throws(
      () => createGateway(config),
      ({ message }) => fault.test(message) && !message.includes('hunter2'),
    );
  }
});
