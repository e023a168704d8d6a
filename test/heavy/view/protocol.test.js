/* global app, got, heard */
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { describe, it } from 'node:test';
import { mount, useChromePage } from '../../fixtures/view/harness.js';

const browser = useChromePage();
const show = (options) => mount(browser.page, options);
const order = () => heard.map((m) => m.method?.split('/').at(-1)).filter((m) => /^tool-/.test(m));

describe('to the App', () => {
  it('nothing goes before a late handshake; then the input, then the whole result', async () => {
    const view = await show({
      puppet: { connect: false },
      view: { arguments: '{"n":1}' },
      wait: 'puppet',
    });
    await view.untilPage((f) => f.calls.length);
    await view.inPage((f) => f.server.sendToolListChanged());
    await view.inApp(() => new Promise((resolve) => setTimeout(resolve, 500)));
    assert.deepEqual(await view.inApp(() => heard), []);
    await view.inApp(() => app.connect());
    const result = await view.untilApp(() => got('tool-result')[0]);
    assert.deepEqual(await view.inApp(order), ['tool-input', 'tool-result']);
    assert.deepEqual(await view.inApp(() => got('tool-input')), [{ arguments: { n: 1 } }]);
    assert.deepEqual(result, {
      content: [{ type: 'text', text: 'show <b>ran</b>' }],
      structuredContent: { input: { n: 1 } },
      _meta: { secret: 7 },
    });
  });

  it('a reload, of the frame or by a move, brings the call and the view state back', async () => {
    const view = await show({ puppet: { reloads: true } });
    await view.inApp(() => app.setViewState({ zoom: 2 }));
    const reloads = [
      () => view.inApp(() => void setTimeout(() => location.reload())),
      () => view.inPage((f) => void f.box.append(f.view)),
      async () => {
        await view.inPage((f) => f.view.remove());
        await view.untilPage((f) => !f.server.transport);
        await view.inPage((f) => void f.box.append(f.view));
      },
    ];
    for (const [index, reload] of reloads.entries()) {
      await reload();
      await view.untilPage((f, lives) => f.lives === lives, index + 2);
      await view.untilApp(() => got('tool-result').length);
      assert.deepEqual(await view.inApp(() => app.getHostContext().viewState), { zoom: 2 });
    }
    assert.deepEqual(await view.inPage((f) => f.calls), ['show']);
  });

  it('the host context follows the page’s scheme, colours and width', async () => {
    const view = await show({ boxStyle: 'width: 502px; --acp-font: Georgia' });
    const context = await view.inApp(() => app.getHostContext());
    assert.equal(context.theme, 'light');
    assert.equal(context.toolInfo.tool.name, 'show');
    assert.equal(context.styles.variables['--font-sans'], 'Georgia');
    assert.deepEqual(context.containerDimensions, { width: 500, maxHeight: 2000 });
    assert.ok(context.locale && context.timeZone);

    const background = (color) =>
      app.getHostContext().styles.variables['--color-background-primary'] === color;
    await view.inPage(() => void (document.documentElement.style.colorScheme = 'dark'));
    await view.untilApp(() => app.getHostContext().theme === 'dark');
    await view.untilApp(background, 'rgb(23, 24, 28)');
    assert.equal(await view.inPage((f) => getComputedStyle(f.part('frame')).colorScheme), 'dark');
    await view.inPage((f) => f.box.style.setProperty('--acp-background', '#102030'));
    await view.untilApp(background, 'rgb(16, 32, 48)');
    await view.inPage((f) => void (f.view.style.cssText = 'width: 402px; height: 202px'));
    const height = 200 - (await view.inPage((f) => f.part('toolbar').offsetHeight));
    await view.untilApp((px) => app.getHostContext().containerDimensions.height === px, height);
  });

  it('list changes and progress arrive, and the App can cancel its own call', async () => {
    const view = await show();
    await view.inPage((f) => void f.tools.pop());
    await view.inPage(({ server }) =>
      Promise.all([
        server.sendToolListChanged(),
        server.sendResourceListChanged(),
        server.sendPromptListChanged(),
      ]),
    );
    await view.untilApp(() => got('list_changed').length === 3);
    await view.inApp(() => {
      const stop = new AbortController();
      const options = { signal: stop.signal, onprogress: () => stop.abort() };
      return app.callServerTool({ name: 'slow' }, options).catch(() => {});
    });
    await view.untilPage((f) => f.calls.includes('aborted'));
  });

  it('teardown is awaited, so the App can save; one that never answers is cut short', async () => {
    const view = await show();
    await view.inApp(() => {
      app.onteardown = () => app.callServerTool({ name: 'echo' }).then(() => ({}));
      app.requestTeardown();
    });
    await view.status('closed');
    assert.deepEqual(await view.inPage((f) => [f.calls, f.part('frame')]), [
      ['show', 'echo'],
      null,
    ]);

    await view.press('Reopen');
    await view.status('ready');
    await view.inApp(() => void (app.onteardown = () => new Promise(() => {})));
    await view.inPage((f) => {
      f.view.appSandbox = { limits: { teardownMs: 50 } };
      return f.view.teardown();
    });
    assert.equal(await view.inPage((f) => f.part('frame')), null);
  });
});

describe('from the App', () => {
  it('reads reach its own server, and calls only the tools that it may see', async () => {
    const view = await show();
    const read = await view.inApp(async () => [
      (await app.callServerTool({ name: 'echo', arguments: { a: 1 } })).structuredContent,
      (await app.readServerResource({ uri: 'note://1' })).contents[0].text,
      (await app.listServerResources()).resources.length,
      (await app.request({ method: 'resources/templates/list' })).resourceTemplates.length,
      (await app.request({ method: 'prompts/list' })).prompts[0].name,
      (await app.request({ method: 'prompts/get', params: { name: 'greet' } })).messages.length,
    ]);
    assert.deepEqual(read, [{ input: { a: 1 } }, 'text of note://1', 1, 1, 'greet', 1]);
    for (const name of ['model-only', 'nobody', 'another-servers']) {
      await assert.rejects(
        view.inApp((tool) => app.callServerTool({ name: tool }), name),
        RegExp(name),
      );
    }
    const subscribe = () =>
      app
        .request({ method: 'resources/subscribe', params: { uri: 'note://1' } })
        .catch((error) => error.code);
    assert.equal(await view.inApp(subscribe), -32601);
    assert.deepEqual(await view.inPage((f) => f.calls), ['show', 'echo']);
  });

  it('web links open on a click, others never, and the page can refuse', async () => {
    const view = await show();
    const refused = await view.inApp(() => app.openLink({ url: 'javascript:alert(1)' }));
    assert.match(refused.message, /http, https and mailto/);

    const opened = browser.page.context().waitForEvent('page');
    await view.inApp((url) => void (window.url = url), `${browser.site.origin}/nothing`);
    await view.clickInApp(() => app.openLink({ url: window.url }));
    const tab = await opened;
    assert.equal(await tab.evaluate(() => opener), null);
    await tab.close();

    await view.inPage((f) =>
      f.box.addEventListener('mcp-app-open-link', (e) => e.preventDefault()),
    );
    assert.equal((await view.inApp(() => app.openLink({ url: window.url }))).isError, true);
    assert.equal(await view.inPage((f) => f.events.length), 2);
  });

  it('a download waits for the user', async () => {
    const view = await show();
    const offer = (item) =>
      view.inApp((one) => void (window.answer = app.downloadFile({ contents: [one] })), item);
    const embedded = { type: 'resource', resource: { uri: 'file:///../a.txt', blob: btoa('é') } };
    await offer(embedded);
    await view.press('Cancel');
    assert.equal((await view.inApp(() => window.answer)).isError, true);

    for (const [item, name, content] of [
      [embedded, 'a.txt', 'é'],
      [{ type: 'resource_link', uri: 'note://b.md', name: 'b' }, 'b.md', 'text of note://b.md'],
    ]) {
      await offer(item);
      const [file] = await Promise.all([
        browser.page.waitForEvent('download'),
        view.press('Download'),
      ]);
      assert.equal(file.suggestedFilename(), name);
      assert.equal(await readFile(await file.path(), 'latin1'), content);
    }
  });

  it('logs become events, and only what works is advertised', async () => {
    const view = await show();
    await view.inApp(() => app.sendLog({ level: 'info', data: { a: 1 } }));
    const event = await view.untilPage((f) => f.events[0]);
    assert.deepEqual([event.type, event.app, event.data], ['log', 'Puppet', { a: 1 }]);
    const offered = await view.inApp(() => app.getHostCapabilities());
    assert.deepEqual([offered.message, offered.sampling], [undefined, undefined]);
  });

  it('sampling goes to the page’s handler', async () => {
    const view = await show();
    const sample = () => app.createSamplingMessage({ messages: [], maxTokens: 5 });
    await assert.rejects(view.inApp(sample), /sampling/);
    await view.inPage((f) => {
      f.view.sampling = async ({ maxTokens }, { app }) => ({
        role: 'assistant',
        model: 'scripted',
        content: { type: 'text', text: `${app} ${maxTokens}` },
      });
      f.box.append(f.view);
    });
    await view.untilPage((f) => f.lives === 2 && f.view.status === 'ready');
    assert.equal((await view.inApp(sample)).content.text, 'Puppet 5');
  });
});

describe('limits', () => {
  it('name themselves when an App goes past them', async () => {
    const limits = { requestsPerSecond: 5, viewStateBytes: 20 };
    const view = await show({ view: { appSandbox: { limits } } });
    await assert.rejects(
      view.inApp(() => app.setViewState({ a: 'x'.repeat(20) })),
      /too large/i,
    );
    const answers = await view.inApp(() =>
      Promise.all(
        Array.from({ length: 40 }, () => app.request({ method: 'ping' }).then(() => 'ok', String)),
      ),
    );
    assert.match(answers.at(-1), /5 requests a second/);
    await view.untilApp(() => app.request({ method: 'ping' }).catch(() => false));

    const large = await show({
      view: { appSandbox: { limits: { htmlBytes: 1000 } } },
      wait: 'error',
    });
    assert.match(await large.inPage((f) => f.text('problem')), /large|limit/);
  });

  it('stop an App that floods, and report one that never starts, while another works', async () => {
    const limits = { requestsPerSecond: 5, startMs: 100 };
    const other = await show();
    const late = await show({
      puppet: { connect: false },
      view: { appSandbox: { limits } },
      wait: 'error',
    });
    await late.untilPage(
      (f) => /not answered.*show <b>ran<\/b>/.test(f.text('problem')) && f.lives,
    );
    await late.inApp(() => app.connect());
    await late.status('ready');

    await late.inApp(() => {
      const ping = { jsonrpc: '2.0', id: 0, method: 'ping' };
      setTimeout(() => Array.from({ length: 1500 }, () => parent.postMessage(ping, '*')));
    });
    await late.untilPage((f) => f.events.at(-1).code === 'app-flooded' && !f.part('frame'));
    const echo = () => app.callServerTool({ name: 'echo', arguments: { a: 1 } });
    assert.deepEqual((await other.inApp(echo)).structuredContent, { input: { a: 1 } });
  });
});
