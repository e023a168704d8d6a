import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { ofType, openThread, script, textIn } from '../../fixtures/ag-ui/harness.js';
import { startGateway } from '../../support/gateway.js';
import { agentConfig } from './harness/agents.js';
import { startModel } from './harness/model.js';

const skip = !process.env.AGENTS?.split(',').includes('opencode');

test('AG-UI: the official HttpAgent drives OpenCode', { skip, timeout: 300_000 }, async (t) => {
  const home = mkdtempSync(join(tmpdir(), 'acp-ag-ui-'));
  const model = await startModel();
  const basic = script(
    '../../../node_modules/@modelcontextprotocol/server-basic-react/dist/index.js',
  );
  const gateway = await startGateway({
    agents: { opencode: agentConfig('opencode', model, home) },
    mcpServers: { basic: { ...basic, args: [...basic.args, '--stdio'] } },
  });
  t.after(async () => {
    await gateway.close();
    model.close();
    rmSync(home, { recursive: true, force: true });
  });
  const thread = openThread(gateway, { agent: 'opencode' });
  const tools = [{ name: 'pick_colour', description: 'Asks the user for a colour' }];

  await t.test('AG-UI: text and context', async () => {
    model.on('Say hello', { say: 'Hello from the model.' });
    const context = [{ description: 'Cart', value: 'three apples' }];
    assert.equal(
      textIn(await thread.say('Say hello', { tools, context })),
      'Hello from the model.',
    );
    assert.ok(model.requests.some(({ body }) => body.includes('three apples')));
  });

  await t.test('AG-UI: an approval, a tool and its App', async () => {
    model.on('What time', { calls: [{ tool: 'get-time' }], say: (results) => `It is ${results}` });
    const [interrupt] = (await thread.say('What time is it?', { tools })).at(-1).outcome.interrupts;
    const events = await thread.resume('once', { tools });
    const [result] = ofType(events, 'TOOL_CALL_RESULT');
    assert.equal(result.toolCallId, interrupt.toolCallId);
    const { content: app } = events[events.indexOf(result) + 1];
    assert.ok(textIn(events).includes(app.result.content[0].text));
    const { serverId, resourceUri: uri } = app;
    const read = await thread.proxy({ serverId, method: 'resources/read', params: { uri } });
    assert.match(read.contents[0].text, /Send Message/);
    const params = { name: 'get-time', arguments: {} };
    const { content } = await thread.proxy({ serverId, method: 'tools/call', params });
    assert.ok(Date.parse(content[0].text) > 0);
    assert.ok(!model.requests.some(({ body }) => body.includes('ui://')));
  });

  await t.test('AG-UI: a frontend tool', async () => {
    model.on('Pick one', {
      calls: [{ tool: 'pick_colour' }],
      say: (results) => `You chose ${results}`,
    });
    await thread.say('Pick one', { tools });
    const [toolCallId] = (await thread.resume('once', { tools })).at(-1).outcome.pendingToolCallIds;
    thread.agent.addMessage({ id: 'colour', role: 'tool', toolCallId, content: 'teal' });
    assert.equal(textIn(await thread.run({ tools })), 'You chose teal');
  });

  await t.test('AG-UI: a cancelled interrupt does not run the tool', async () => {
    await thread.say('What time is it now?', { tools });
    const events = await thread.resume(undefined, { tools });
    assert.equal(ofType(events, 'TOOL_CALL_RESULT')[0].metadata.status, 'failed');
    assert.deepEqual(ofType(events, 'ACTIVITY_SNAPSHOT'), []);
  });
});
