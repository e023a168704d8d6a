import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CallWatch } from '../../../src/sidecar-worker/call-watch.ts';
import { chartServer } from '../../fixtures/placement/chart-server.js';
import { openWithApps } from '../../support/apps.js';
import { until } from '../../support/until.js';

const never = new Promise(() => {});

function watched(t) {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  let silent = [];
  const watch = new CallWatch((calls) => (silent = calls));
  void watch.run({ id: 'a', server: 'maps', tool: 'route' }, undefined, () => never);
  const after = (ms) => (t.mock.timers.tick(ms), silent.map(({ problem }) => problem.message));
  return { watch, after };
}

test('a call is silent after 30 seconds without progress, and until the next', (t) => {
  const { watch, after } = watched(t);
  assert.deepEqual(after(29_999), []);
  watch.heard('a');
  assert.deepEqual(after(29_999), []);
  assert.match(after(1)[0], /“maps”.*“route” in 30 seconds/);
  watch.heard('a');
  assert.deepEqual(after(0), []);
  watch.setLimit(Infinity);
  assert.deepEqual(after(1e9), []);
});

test('the time that the user takes over a server’s question does not count', async (t) => {
  const { watch, after } = watched(t);
  let answer;
  const asking = watch.whileAsking('maps', new Promise((resolve) => (answer = resolve)));
  assert.deepEqual(after(100_000), []);
  answer();
  await asking;
  assert.deepEqual(after(29_999), []);
  assert.equal(after(1).length, 1);
});

for (const tool of ['show_chart', 'plain']) {
  test(`cancelling a silent ${tool} tells its server, and the turn goes on`, async (t) => {
    let progress, result, signal;
    const hang = ({ mcpReq }) => {
      signal = mcpReq.signal;
      const params = { progressToken: mcpReq._meta.progressToken, progress: 1 };
      progress = () => mcpReq.notify({ method: 'notifications/progress', params });
      return never;
    };
    const server = chartServer((_, context) => hang(context));
    server.registerTool('plain', {}, hang);
    const script = async (turn) => void (result = await turn.callTool('charts', tool, {}));
    const { apps, session } = await openWithApps(t, script, { servers: { charts: server } });
    const counts = [];
    apps.subscribe(({ silent }) => silent.length === counts.at(-1) || counts.push(silent.length));
    apps.sidecar.setSilenceLimit(20);

    const turn = session.prompt('Go');
    await until(() => progress && counts.length === 2);
    await progress();
    await until(() => counts.length === 4);
    const [silent] = apps.getSnapshot().silent;
    assert.deepEqual([silent.server, silent.tool], ['charts', tool]);
    apps.sidecar.cancel(silent.id);

    assert.equal(await turn, 'end_turn');
    assert.equal(result.isError, true);
    assert.match(result.content[0].text, /user cancelled.*“charts”/);
    assert.deepEqual(counts, [0, 1, 0, 1, 0]);
    await until(() => signal.aborted);
    await until(() => apps.getSnapshot().calls.every(({ status }) => status === 'cancelled'));
  });
}
