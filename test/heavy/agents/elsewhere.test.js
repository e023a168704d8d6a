// Each real agent goes on with no page, and its conversation is taken up in two other profiles.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { startAppServer } from '../../fixtures/gateway/app-server.js';
import { startEmbedSite } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { startGateway } from '../../support/gateway.js';
import { gate } from '../../support/session.js';
import { pickUpElsewhere } from '../../support/three-profiles.js';
import { agentConfig, chosenAgents } from './harness/agents.js';
import { startModel } from './harness/model.js';

for (const { name, title, skip } of chosenAgents()) {
  test(`${title} runs with no page`, { skip }, async (t) => {
    const home = mkdtempSync(join(tmpdir(), `acp-${name}-`));
    const [model, server, site, browser] = await Promise.all([
      startModel(),
      startAppServer(t),
      startEmbedSite(),
      launchChrome(),
    ]);
    const gateway = await startGateway({
      origins: [site.origin],
      agents: { [name]: agentConfig(name, model, home) },
      mcpServers: { notes: { url: server.url } },
      // Most agents ask about every tool, and would wait at the first.
      policy: [{ decision: 'allow', server: 'notes', name: 'note' }],
    });
    const after = gate();
    model.on('Write two notes', {
      after,
      calls: ['one', 'two'].map((label) => ({ tool: 'note', input: { label } })),
      next: [{ tool: 'plain' }],
      // Claude and Codex show the model a plain tool's `structuredContent`, in place of its text.
      say: (results) => `${results.filter((text) => /saw |"label"/.test(text)).length} tools ran.`,
    });
    try {
      const url = site.pageFor(gateway);
      const turn = { prompt: 'Write two notes', goOn: after.open, last: '3 tools ran.' };
      const third = await pickUpElsewhere(t, { browser, url, server, ...turn });
      await third.close();
    } finally {
      await Promise.all([browser.close(), gateway.close()]);
      for (const other of [model, site]) other.close();
      rmSync(home, { recursive: true, force: true });
    }
  });
}
