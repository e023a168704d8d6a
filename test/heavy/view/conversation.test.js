/* global app, got, heard */
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { mount, useChromePage } from '../../fixtures/view/harness.js';
import { startGateway } from '../../support/gateway.js';

const browser = useChromePage();
const show = (options) => mount(browser.page, { place: 'transcript', input: {}, ...options });
const text = (words) => ({ type: 'text', text: words });
const image = { type: 'image', data: 'AA==', mimeType: 'image/png' };
const send = (view, ...content) =>
  view.inApp((blocks) => app.sendMessage({ role: 'user', content: blocks }), content);

describe('an App in a transcript', () => {
  it('gets partial input while the agent writes it, in the frame that gets the result', async () => {
    const view = await show({ input: null, wait: false });
    await view.inPage((f) => {
      f.script = async ({ update, client, sessionId }) => {
        const call = { toolCallId: 'c', title: 'mcp__test__show' };
        await update({ sessionUpdate: 'tool_call', ...call, status: 'pending', rawInput: {} });
        await update({ sessionUpdate: 'tool_call_update', ...call, rawInput: { a: 1 } });
        await new Promise((resolve) => (f.go = resolve));
        const params = { name: 'show', arguments: { a: 1, b: 2 } };
        const request = { serverId: 'test', requestId: '1', sessionId, toolCallId: 'c' };
        await client.request('mcp/message', { ...request, method: 'tools/call', params });
      };
      f.chat.prompt('Draw');
    });
    await view.status('ready');
    assert.deepEqual(await view.untilApp(() => got('partial')[0]), { arguments: { a: 1 } });
    await view.inPage((f) => f.go());
    await view.untilApp(() => got('tool-result')[0]);
    assert.deepEqual(await view.inApp(() => got('tool-input')), [{ arguments: { a: 1, b: 2 } }]);
    assert.equal(await view.inPage((f) => f.lives), 1);
  });

  it('starts unseen when its call is announced, and shows in the same frame when it comes', async () => {
    const view = await show({ input: null, wait: false });
    await view.inPage((f) => {
      f.script = async ({ update, client, sessionId }) => {
        const call = { toolCallId: 'c', title: 'mcp__test__show', status: 'pending' };
        await update({ sessionUpdate: 'tool_call', ...call, rawInput: { a: 1 } });
        await new Promise((resolve) => (f.go = resolve));
        const params = { name: 'show', arguments: { a: 1 } };
        const request = { serverId: 'test', requestId: '1', sessionId, toolCallId: 'c' };
        await client.request('mcp/message', { ...request, method: 'tools/call', params });
      };
      f.chat.prompt('Draw');
    });
    const height = () =>
      view.inPage((f) => f.chat.shadowRoot.querySelector('[part=app]').offsetHeight);
    await view.status('ready');
    assert.equal(await height(), 0);
    await view.inPage((f) => f.go());
    await view.untilApp(() => got('tool-result')[0]);
    assert.deepEqual(await view.inApp(() => got('partial')), []);
    assert.ok((await height()) > 0);
    assert.equal(await view.inPage((f) => f.lives), 1);
  });

  it('hears that its call was cancelled', async () => {
    const view = await show({ input: { hold: true } });
    await view.inPage((f) => f.chat.cancel());
    await view.untilApp(() => got('tool-cancelled')[0]);
    assert.deepEqual(await view.inApp(() => got('tool-result')), []);
  });

  it('keeps its frame in fullscreen while text streams, and points to a waiting permission', async () => {
    const view = await show();
    await view.inPage((f) => f.turn);
    await view.inApp(() => app.requestDisplayMode({ mode: 'fullscreen' }));
    await view.inPage((f) => {
      f.script = async (turn) => {
        await turn.say('More text.\n\n'.repeat(60), { chunk: 50, delayMs: 5 });
        await turn.askPermission({ title: 'Edit' });
      };
      f.chat.prompt('Go on').catch(() => {});
    });
    await view.untilPage((f) => f.text('notice')?.includes('waiting for your answer'));
    await view.press('Back to the page');
    await view.untilApp(() => app.getHostContext().displayMode === 'inline');
    assert.equal(await view.inPage((f) => f.lives), 1);
  });

  it('comes back after a page reload with its call and view state, and does not run again', async (t) => {
    const agent = fileURLToPath(new URL('../../fixtures/view/calling-agent.js', import.meta.url));
    const gateway = await startGateway({
      agents: { scripted: { command: process.execPath, args: [agent] } },
      origins: [browser.site.origin],
    });
    t.after(gateway.close);
    const options = {
      id: 'kept',
      input: null,
      session: { src: gateway.acpUrl, token: gateway.token },
    };
    const before = await show({ ...options, wait: false });
    await before.inPage((f) => f.chat.prompt('["test", "show", { "n": 1 }]'));
    await before.untilPage((f) => f.lives > 0 && f.view.status === 'ready');
    await before.inApp(() => app.setViewState({ zoom: 2 }));
    await before.untilPage((f) => f.atGateway('zoom'));

    await browser.page.reload();
    const view = await show(options);
    const result = await view.untilApp(() => got('tool-result')[0]);
    assert.deepEqual(result.structuredContent, { input: { n: 1 } });
    assert.deepEqual(await view.inApp(() => app.getHostContext().viewState), { zoom: 2 });
    assert.deepEqual(await view.inPage((f) => f.calls), []);
  });

  it('can save when the conversation is left', async () => {
    const view = await show();
    await view.inApp(() => {
      app.onteardown = () => app.callServerTool({ name: 'echo' }).then(() => ({}));
    });
    await view.inPage((f) => f.turn.then(() => f.chat.newSession()).then(() => {}));
    await view.untilPage((f) => f.views().length === 0);
    assert.deepEqual(await view.inPage((f) => f.calls), ['show', 'echo']);
  });

  it('offers its own tools to the agent until it closes', async () => {
    const view = await show({
      puppet: { capabilities: { tools: { listChanged: true } }, connect: false },
      session: { policy: 'allow' },
      wait: 'puppet',
    });
    await view.inApp(async () => {
      const answer = (text) => () => ({ content: [{ type: 'text', text }] });
      app.registerTool('first', { description: 'One' }, answer('one'));
      await app.connect();
      app.registerTool('second', { description: 'Two' }, answer('two'));
    });
    const names = async (f) => {
      f.script = async (turn) => void (f.listed = await turn.listTools('test'));
      await f.chat.prompt('List');
      return f.listed.map(({ name }) => name).filter((name) => /first|second/.test(name));
    };
    await view.untilPage(`async (f) => (await (${names})(f)).length === 2`);
    const result = await view.inPage(async (f) => {
      f.script = async (turn) => void (f.result = await turn.callTool('test', 'second'));
      await f.chat.prompt('Call');
      return f.result.content;
    });
    assert.deepEqual(result, [text('two')]);
    await view.inPage((f) => f.view.teardown());
    assert.deepEqual(await view.inPage(names), []);
  });
});

describe('an App’s tool calls', () => {
  it('pass the conversation’s policy', async () => {
    const policy = [{ source: 'app', kind: 'other', decision: 'deny' }];
    const view = await show({ place: 'canvas', session: { policy } });
    await assert.rejects(
      view.inApp(() => app.callServerTool({ name: 'slow' })),
      /denied/,
    );
    await view.inApp(() => app.callServerTool({ name: 'echo' }));
    assert.deepEqual(await view.inPage((f) => f.calls), ['show', 'echo']);
    assert.deepEqual(
      await view.inPage((f) =>
        f.client.getSnapshot().audit.map((a) => [a.request.name, a.outcome]),
      ),
      [
        ['slow', 'denied'],
        ['echo', 'allowed'],
      ],
    );
  });
});

describe('an App’s messages', () => {
  it('are queued, labelled, and carry its latest context once', async () => {
    const view = await show({ input: { hold: true }, session: { appMessages: 'send' } });
    await view.inApp(async () => {
      await app.updateModelContext({ content: [{ type: 'text', text: 'old' }] });
      await app.updateModelContext({ structuredContent: { fresh: true } });
    });
    assert.deepEqual(await send(view, text('Build'), image), {});
    assert.deepEqual(await view.inPage((f) => f.state().queue[0].origin), { app: 'Puppet' });
    await view.inPage((f) => f.release());
    const prompt = await view.untilPage((f) => f.prompts[1]);
    assert.ok(prompt.some((block) => block.type === 'image'));
    assert.match(JSON.stringify(prompt), /fresh/);
    assert.doesNotMatch(JSON.stringify(prompt), /old/);
    await send(view, text('Again'));
    assert.deepEqual(await view.untilPage((f) => f.prompts[2]), [text('Again')]);
  });

  it('follow app-messages, the page’s veto, the agent’s capabilities and the limit', async () => {
    const view = await show({
      place: 'canvas',
      agent: { capabilities: { promptCapabilities: {} } },
      session: { appMessages: 'confirm', appSandbox: { limits: { messagesPerMinute: 3 } } },
    });
    const rule = (name) => view.inPage((f, value) => void (f.chat.appMessages = value), name);
    const { message } = await view.inApp(() => app.getHostCapabilities());
    assert.deepEqual(message, { text: {}, resourceLink: {} });

    await view.clickInApp(() =>
      app.sendMessage({ role: 'user', content: [{ type: 'text', text: '<i>One</i>' }] }),
    );
    await view.untilPage((f) => f.text('confirm')?.includes('<i>One</i>'));
    await view.press('Send');
    assert.deepEqual(await view.clicked(), {});

    await rule('off');
    assert.match((await send(view, text('Off'))).message, /does not take messages/);
    await rule('send');
    await view.inPage((f) =>
      f.box.addEventListener('mcp-app-message', (e) => e.preventDefault(), { once: true }),
    );
    assert.match((await send(view, text('Vetoed'))).message, /page declined/);
    assert.match((await send(view, image)).message, /does not take image/);
    await view.inApp(() => {
      const params = { role: 'user', content: { type: 'text', text: 'Two' } };
      parent.postMessage({ jsonrpc: '2.0', id: 'bare', method: 'ui/message', params }, '*');
    });
    await view.untilApp(() => heard.find(({ id }) => id === 'bare'));
    assert.match((await send(view, text('Three'))).message, /3 messages a minute/);
    await view.untilPage((f) => f.text('notice')?.includes('3 messages') && f.prompts.length === 2);
    assert.deepEqual(await view.inPage((f) => f.prompts), [[text('<i>One</i>')], [text('Two')]]);
    assert.equal(await view.inPage((f) => f.views().length), 0);
  });
});
