// Each real agent behind the gateway, driven through <acp-session> on a page of another origin.
import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, beforeEach, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { chatOf, startEmbedSite } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { nodeOf } from '../../support/demo.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';
import { agentConfig, chosenAgents } from './harness/agents.js';
import { startModel } from './harness/model.js';
import { startProbe } from './harness/probe.js';

const PATIENCE_MS = 120_000;
const BASIC_REACT = fileURLToPath(
  new URL('index.js', import.meta.resolve('@modelcontextprotocol/server-basic-react')),
);
const BOARD = fileURLToPath(new URL('../../../dist/demo/board.js', import.meta.url));

function suite(name) {
  let home, model, probe, site, gateway, browser, page, chat;
  const setPolicy = (policy) =>
    chat.session.evaluate((element, to) => (element.policy = to), policy);
  const eventually = (check) => until(check, String(check), PATIENCE_MS);

  before(async () => {
    home = mkdtempSync(join(tmpdir(), `acp-${name}-`));
    [model, probe, site] = await Promise.all([startModel(), startProbe(), startEmbedSite()]);
    gateway = await startGateway({
      origins: [site.origin],
      agents: { [name]: agentConfig(name, model, home) },
      mcpServers: {
        basic: { command: process.execPath, args: [BASIC_REACT, '--stdio'] },
        board: { command: process.execPath, args: [BOARD] },
        probe: { url: probe.url },
      },
    });
    browser = await launchChrome();
    page = await browser.newPage({ viewport: { width: 1000, height: 1200 } });
    page.setDefaultTimeout(PATIENCE_MS);
    chat = chatOf(page);
    await page.goto(site.pageFor(gateway));
    await chat.status('ready');
  });

  beforeEach(() => setPolicy('allow'));

  after(async () => {
    await browser?.close();
    await gateway?.close();
    for (const server of [model, probe, site]) server?.close();
    rmSync(home, { recursive: true, force: true });
  });

  test('App round trip', async () => {
    let time;
    const say = ([result]) => `It is ${(time = /\d{4}-[\d-]+T[\d:.]+Z/.exec(result)?.[0])}.`;
    model.on('Tell me the time', { calls: [{ tool: 'get-time' }], say });
    model.on('This is message text', { say: 'The App spoke.' });

    await chat.send('Tell me the time');
    await chat.shows('It is ');
    const app = await chat.app();
    await app.getByText(time).waitFor();
    await app.getByRole('button', { name: 'Send Message' }).click();
    await chat.shows('The App spoke.');
    await chat.status('ready');
  });

  test('an edited prompt', async () => {
    await chat.session.evaluate((element) => element.newSession());
    for (const word of ['Alder', 'Birch', 'Cedar']) {
      model.on(`Say ${word}`, { say: `${word} it is.` });
      await chat.session.evaluate((element, text) => element.prompt(text), `Say ${word}`);
    }
    const forks = ['claude', 'codex'].includes(name);
    // The second edit forks a fork, at a point that it has inherited.
    for (const [index, gone, word] of [
      [2, 'Cedar', 'Damson'],
      [1, 'Birch', 'Elder'],
    ]) {
      model.on(`Say ${word}`, { say: `${word} it is.` });
      await chat.part('edit').nth(index).click();
      assert.equal((await chat.part('editing').getAttribute('data-forks')) !== null, forks);
      await chat.send(`Say ${word}`);
      await chat.shows(`${word} it is.`);
      await chat.status('ready');
      const asked = model.requests.filter(({ body }) => body.includes(`Say ${word}`));
      const saw = (text) => asked.some(({ body }) => body.includes(text));
      const isShown = (await chat.messages('user')).includes(`Say ${gone}`);
      assert.deepEqual([saw('Alder it is'), saw(`Say ${gone}`), isShown], [true, !forks, !forks]);
    }
  });

  test('diagram board', async () => {
    const nodes = ['Camera', 'Alerts'].map((label) => ({ id: label, label }));
    const input = { title: 'Doorbell', nodes, edges: [{ from: 'Camera', to: 'Alerts' }] };
    model.on('Sketch a doorbell', { calls: [{ tool: 'draw_diagram', input }], say: 'Sketched.' });
    model.on('Build this: Doorbell', { say: 'Built.' });

    await chat.send('Sketch a doorbell');
    await chat.shows('Sketched.');
    const board = await chat.app();
    await nodeOf(board, 'Alerts').press('F2');
    await board.getByRole('textbox', { name: 'Name' }).fill('Porch chime');
    await board.getByRole('button', { name: 'Build this' }).click();
    await chat.shows('Built.');
    assert.ok(model.requests.some(({ body }) => body.includes('Porch chime')));
    await chat.status('ready');
  });

  test('parallel calls', async () => {
    const labels = ['one', 'two', 'three'];
    const calls = labels.map((label) => ({ tool: 'peek', input: { label } }));
    model.on('Peek three times', { calls, say: (results) => `${results.length} results came.` });
    const earlier = await chat.views.count();

    await chat.send('Peek three times');
    await chat.shows('3 results came.');
    assert.equal(await chat.views.count(), earlier + labels.length);
    const toolCalls = await chat.session.evaluate(({ session }) => session.getSnapshot().toolCalls);
    for (const [index, toolCall] of toolCalls.slice(-labels.length).entries()) {
      const label = labels.find((one) => JSON.stringify(toolCall).includes(`saw ${one}`));
      const app = await chat.app(earlier + index);
      await app.getByText(`input ${label} result ${label}`).waitFor();
    }
    assert.deepEqual(
      labels.map((label) => probe.callsOf(label).length),
      [1, 1, 1],
    );
    await chat.status('ready');
  });

  test('cancel', async () => {
    model.on('Wait for ever', { calls: [{ tool: 'peek', input: { label: 'held', hold: true } }] });
    model.on('Are you there', { say: 'Still here.' });

    await chat.send('Wait for ever');
    const { signal } = await eventually(() => probe.callsOf('held')[0]);
    const app = await chat.app();
    await app.getByText('input held').waitFor();
    await chat.part('stop').click();
    await eventually(() => signal.aborted);
    await app.getByText('cancelled').waitFor();
    await chat.status('ready');
    const reason = await chat.session.evaluate(({ session }) => session.getSnapshot().stopReason);
    assert.equal(reason, 'cancelled');

    await chat.send('Are you there');
    await chat.shows('Still here.');
    await chat.status('ready');
  });

  test('reload', async () => {
    const gate = new EventEmitter();
    const say = () => once(gate, 'open').then(() => 'The turn survived.');
    model.on('Poke once', { calls: [{ tool: 'poke', input: { label: 'kept' } }], say });

    await setPolicy('ask');
    await chat.send('Poke once');
    await chat.option('allow_once').waitFor();
    await page.reload();
    await chat.option('allow_once').click();
    await eventually(() => gate.listenerCount('open') > 0);
    await (await chat.app()).getByText('result kept').waitFor();

    const said = await chat.messages('agent');
    await page.reload();
    await chat.status('running');
    await (await chat.app()).getByText('input kept result kept').waitFor();
    gate.emit('open');
    await chat.status('ready');
    assert.deepEqual(await chat.messages('agent'), [...said, 'The turn survived.']);
    assert.equal(probe.callsOf('kept').length, 1);
  });

  test('the model learns nothing of Apps', () => {
    const sent = model.requests.map(({ body }) => body).join('\n');
    assert.match(sent, /Shows a label/);
    assert.doesNotMatch(sent, /ui:\\?\/\\?\/|for_the_app_only/);
  });
}

for (const { name, title, skip } of chosenAgents()) {
  describe(title, { skip }, () => suite(name));
}
