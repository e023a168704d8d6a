// Each real agent edits one file with its edit tool and one with its shell, and both are reverted.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { chatOf, startEmbedSite } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { startGateway } from '../../support/gateway.js';
import { agentConfig, chosenAgents } from './harness/agents.js';
import { startModel } from './harness/model.js';
import { TOOLS } from './harness/tools.js';

// An edit tool may mend the missing last newline, and a revert must not keep that.
const ORIGINALS = {
  'sums.js': Buffer.from('// Süms\nexport const sum = (a, b) => a - b;\n// The end'),
  'notes.txt': Buffer.from('\uFEFFone\r\ntwo\r\n'),
};

for (const { name, title, skip } of chosenAgents()) {
  test(`${title}: edits by tool and by shell are reviewed and reverted`, { skip }, async (t) => {
    const home = mkdtempSync(join(tmpdir(), `acp-${name}-`));
    const [model, site, browser] = await Promise.all([
      startModel(),
      startEmbedSite(),
      launchChrome(),
    ]);
    const gateway = await startGateway({
      origins: [site.origin],
      agents: { [name]: agentConfig(name, model, home) },
    });
    t.after(async () => {
      await Promise.all([browser.close(), gateway.close()]);
      for (const server of [model, site]) server.close();
      rmSync(home, { recursive: true, force: true });
    });
    const pathOf = (file) => join(gateway.cwd, file);
    const bytesOf = (file) => readFileSync(pathOf(file));
    for (const [file, bytes] of Object.entries(ORIGINALS)) writeFileSync(pathOf(file), bytes);

    const page = await browser.newPage({ viewport: { width: 900, height: 1100 } });
    page.setDefaultTimeout(120_000);
    await page.goto(site.pageFor(gateway));
    const chat = chatOf(page);
    const summary = (text) => chat.part('changes-summary').filter({ hasText: text });
    const rowOf = (file) => chat.part('changed-file').filter({ hasText: file });
    const prompt = (text) => chat.session.evaluate((element, one) => element.prompt(one), text);
    await chat.status('ready');
    await chat.session.evaluate((element) => (element.policy = 'allow'));

    const [wrong, right] = ['-', '+'].map((sign) => `export const sum = (a, b) => a ${sign} b;`);
    model.on('Mend the sum', TOOLS[name].edit(pathOf('sums.js'), wrong, right));
    model.on('Add a note', { calls: [TOOLS[name].shell(`echo three >> ${pathOf('notes.txt')}`)] });
    await prompt('Mend the sum');
    await prompt('Add a note');
    const calls = await chat.session.evaluate(({ session }) => session.getSnapshot().toolCalls);
    assert.deepEqual(
      calls.filter(({ kind }) => kind !== 'read').map(({ kind, status }) => `${kind} ${status}`),
      ['edit completed', 'execute completed'],
    );
    assert.match(String(bytesOf('sums.js')), /a \+ b/);
    assert.match(String(bytesOf('notes.txt')), /three/);

    await summary('2 files changed').click();
    for (const [file, diff] of [
      ['sums.js', /a - b.*a \+ b/s],
      ['notes.txt', /two.*three/s],
    ]) {
      await rowOf(file).locator('[aria-expanded]').click();
      await rowOf(file).locator('[part~="diff"]').filter({ hasText: diff }).waitFor();
    }

    await rowOf('sums.js').locator('[part~="revert"]').click();
    await summary('1 file changed').waitFor();
    assert.match(String(bytesOf('notes.txt')), /three/);
    await rowOf('notes.txt').locator('[part~="revert"]').click();
    await summary('No files changed').waitFor();
    for (const [file, bytes] of Object.entries(ORIGINALS)) assert.deepEqual(bytesOf(file), bytes);

    await prompt('Go on');
    const { body } = model.requests.findLast((request) => request.body.includes('Go on'));
    assert.match(body, /the user has reverted [^\]]*sums\.js[^\]]*notes\.txt/);
    assert.deepEqual(await chat.messages('user'), ['Mend the sum', 'Add a note', 'Go on']);
  });
}
