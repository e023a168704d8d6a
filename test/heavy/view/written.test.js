// Apps as people write them: for an ordinary page, not for a sandbox.
/* global app */
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { appIn, inFrame, logsOf } from '../../fixtures/view/frames.js';
import { listen, mount, useChromePage } from '../../fixtures/view/harness.js';
import { bundle } from '../../support/bundle.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const browser = useChromePage();
const show = (options) => mount(browser.page, options);
const fixture = (name) => fileURLToPath(new URL(`../../fixtures/view/${name}`, import.meta.url));
const noticeOf = (view, text) => view.untilPage((f, t) => f.text('notice')?.includes(t), text);

it('an App that listens only after it has connected gets its input and result, on a slow CPU', async () => {
  const script = await bundle(fixture('late-app.js'), { minify: true });
  // Every task in the frame is late, as under load.
  const load = `const hog = setInterval(() => { for (const end = Date.now() + 8; Date.now() < end; ); }, 10);`;
  const html = `<body><script>${load}</script><script type="module">${script}</script>`;
  await show({ html, view: { arguments: { shape: 'box' } }, wait: false });
  await appIn(browser.page).getByText('box: show <b>ran</b>').waitFor();
});

describe('an App’s localStorage', () => {
  it('is kept with its call through a reload of the page, and apart from other calls', async (t) => {
    const gateway = await startGateway({
      agents: { scripted: { command: process.execPath, args: [fixture('calling-agent.js')] } },
      origins: [browser.site.origin],
    });
    t.after(gateway.close);
    const options = {
      id: 'stored',
      place: 'transcript',
      input: null,
      before: `<script>atStart = { ...localStorage }</script>`,
      session: { src: gateway.acpUrl, token: gateway.token },
    };
    const work = `</script>'"&amp; \0\r\ud800`;
    const first = await show({ ...options, wait: false });
    await first.inPage((f) => f.chat.prompt('["test", "show", {}]'));
    await first.untilPage((f) => f.lives > 0);
    await first.inApp((text) => {
      Object.assign(localStorage, { gone: 1, work: text });
      localStorage.removeItem('gone');
      localStorage.setItem('last', 'a key');
    }, work);
    await first.untilPage((f) => f.atGateway('a key'));

    await browser.page.reload();
    const view = await show(options);
    assert.deepEqual(await view.inApp(() => Object.entries(window.atStart)), [
      ['work', work],
      ['last', 'a key'],
    ]);
    await view.inPage((f) => f.chat.prompt('["test", "show", {}]'));
    await view.untilPage((f) => f.lives === 2);
    assert.equal(await view.inApp(() => localStorage.length), 0);
  });

  it('refuses what is past its limit, says so, and has what was saved on teardown', async () => {
    const view = await show({ view: { appSandbox: { limits: { storageBytes: 20 } } } });
    const outcome = await view.inApp(() => {
      app.onteardown = () => ((localStorage.last = 'word'), {});
      localStorage.a = 'x'.repeat(9);
      try {
        localStorage.b = 'x'.repeat(10);
      } catch (error) {
        return error.name;
      }
    });
    assert.equal(outcome, 'QuotaExceededError');
    await noticeOf(view, 'storage is full');
    await view.inApp(() => {
      const params = { type: 'storage', changes: [['forged', 'x'.repeat(99)]] };
      parent.postMessage({ jsonrpc: '2.0', method: 'acp-elements/report', params });
    });
    await view.inPage((f) => f.view.teardown());
    await view.press('Reopen');
    await view.untilPage((f) => f.lives === 2);
    assert.deepEqual(await view.inApp(() => ({ ...localStorage })), {
      a: 'xxxxxxxxx',
      last: 'word',
    });
  });
});

it('an export by a link is a confirmed download, however the link is clicked', async () => {
  const view = await show();
  await view.inApp(() => {
    const link = (href, download) => Object.assign(document.createElement('a'), { href, download });
    const blob = (text, type) => URL.createObjectURL(new Blob([text], { type }));
    window.exports = [
      () => {
        const detached = link(blob('één', 'text/plain;a=","'), 'a #1.txt');
        detached.click();
        URL.revokeObjectURL(detached.href);
      },
      () => document.body.appendChild(link('data:image/svg+xml,<svg/>', 'plan')).click(),
      () => link(blob('', ''), '../empty.bin').dispatchEvent(new MouseEvent('click')),
      () => window.open(blob('%PDF', 'application/pdf')),
    ];
  });
  const expected = [
    ['a #1.txt', 'één'],
    ['plan.svg', '<svg/>'],
    ['empty.bin', ''],
    ['download.pdf', '%PDF'],
  ];
  for (const [index, [name, text]] of expected.entries()) {
    await view.inApp((at) => void window.exports[at](), index);
    await view.untilPage((f, file) => f.text('confirm')?.includes(file), name);
    const [download] = await Promise.all([
      browser.page.waitForEvent('download'),
      view.press('Download'),
    ]);
    assert.equal(download.suggestedFilename(), name);
    assert.equal(await readFile(await download.path(), 'utf8'), text);
  }
});

describe('HTML that never connects', () => {
  it('is shown at its own height, with no error', async () => {
    const html = '<body style="margin:0"><div style="height:123px">A receipt</div>';
    const view = await show({ html, wait: false });
    await view.status('ready');
    await view.untilPage((f) => f.part('frame').offsetHeight === 123);
    assert.deepEqual(await view.inPage((f) => f.events), []);
  });

  it('is an error with the cause if its script was blocked', async () => {
    const html = `<p>Loading…</p><script src="${browser.site.origin}/page.js"></script>`;
    const limits = { startMs: 1500 };
    const view = await show({ html, view: { appSandbox: { limits } }, wait: 'error' });
    await view.untilPage((f) => /was blocked.*resourceDomains/.test(f.text('problem')));
    assert.match(await logsOf(view), /page\.js did not load/);
  });
});

describe('dialogs', () => {
  it('are told to the user, and answered no', async () => {
    const view = await show();
    assert.equal(await view.inApp(() => confirm('Delete <b>all</b>?')), false);
    await noticeOf(view, 'Delete <b>all</b>?');
    await view.inApp(() => alert('Saved'));
    await noticeOf(view, 'Puppet says: Saved');
    assert.match(await logsOf(view), /appSandbox\.dialogs/);
  });

  it('open where the page allows them', async () => {
    const view = await show({ view: { appSandbox: { dialogs: true } } });
    browser.page.once('dialog', (dialog) => dialog.accept(`Re: ${dialog.message()}`));
    assert.equal(await view.inApp(() => prompt('Name?')), 'Re: Name?');
  });
});

it('an embedded player has its own origin under a dedicated one, and the log says so otherwise', async (t) => {
  const player = await listen((_, response) =>
    response.setHeader('content-type', 'text/html').end('<p>Playing'),
  );
  t.after(player.close);
  const options = {
    meta: { csp: { frameDomains: [player.origin] } },
    body: `<iframe src="${player.origin}" allow="autoplay; fullscreen"></iframe>`,
  };
  const plain = await show(options);
  await until(async () => /dedicatedOrigin/.test(await logsOf(plain)));

  const { origin } = browser.site;
  const sandboxUrl = `${origin.replace('127.0.0.1', 'localhost')}/cdn/sandbox.html?embedder=${origin}`;
  const view = await show({
    ...options,
    view: { sandboxUrl, appSandbox: { dedicatedOrigin: true } },
  });
  const inner = appIn(browser.page).locator('iframe').contentFrame();
  await inner.getByText('Playing').waitFor();
  const seen = await inFrame(inner, () => [
    self.origin,
    document.fullscreenEnabled,
    !!document.referrer,
  ]);
  assert.deepEqual(seen, [player.origin, true, true]);
  assert.equal(await logsOf(view), '');
});
