import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createAppHost } from '../../../src/apps/host.ts';
import { createClient } from '../../../src/session/client.ts';
import { createMockAgent } from '../../../src/testing/mock-agent.ts';
import { chartServer } from '../../fixtures/placement/chart-server.js';
import { withCode } from '../../support/session.js';

const tool = (name, text = name) => ({ name, description: name, execute: () => text });

function twoHosts(t) {
  let answer;
  const agent = createMockAgent(async (turn) => {
    const result = await turn.callTool(...turn.text.split(' '));
    answer = result.isError ? 'error' : result.content[0].text;
  });
  const client = createClient({ agent, policy: 'allow' });
  const hostOf = (name) =>
    createAppHost({
      client,
      servers: { [name]: chartServer(() => `${name} chart`) },
      tools: [tool(name), tool('both', name)],
    });
  const [first, second] = [hostOf('first'), hostOf('second')];
  t.after(() => [first, second, client].forEach((part) => part.close()));
  const opening = client.newSession();
  async function call(...calls) {
    const answers = [];
    for (const text of calls) answers.push(await (await opening).prompt(text).then(() => answer));
    return answers;
  }
  return { client, first, second, call };
}

const ALL = ['first show_chart', 'second show_chart', 'page first', 'page second', 'page both'];

test('a second host on a client adds to the first, and closing either leaves the other', async (t) => {
  const { first, second, call } = twoHosts(t);
  assert.deepEqual(await call(...ALL), ['first chart', 'second chart', 'first', 'second', 'first']);
  assert.deepEqual(
    first.getSnapshot().calls.map(({ server }) => server),
    ['first', 'second'],
  );
  first.close();
  first.close();
  first.setTools([tool('first')]);
  assert.deepEqual(await call(...ALL), ['error', 'second chart', 'error', 'second', 'second']);
  assert.ok(await second.launch({ server: 'second', tool: 'show_chart' }));

  const other = twoHosts(t);
  other.second.close();
  assert.deepEqual(await other.call(...ALL), ['first chart', 'error', 'first', 'error', 'first']);
});

test('each host changes only its own servers and tools, and a faulty one changes nothing', async (t) => {
  const { client, second, call } = twoHosts(t);
  await call('page first');
  second.setServers(undefined);
  second.setTools(undefined);
  assert.throws(() => second.setTools([{ name: 'first' }]), withCode('bad-tools'));
  assert.throws(() => createAppHost({ client, servers: { first: {} } }), withCode('bad-servers'));
  assert.deepEqual(await call(...ALL), ['first chart', 'error', 'first', 'error', 'first']);
});
