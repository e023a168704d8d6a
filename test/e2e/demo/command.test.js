import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { startDemo } from '../../support/demo.js';

/** Holds the port, unless another program already does. */
async function occupy(t, port) {
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening').catch(() => {});
  t.after(() => server.close());
  return server.address()?.port;
}

test('the demo passes over a busy default port, offers agents on PATH, and cleans up', async (t) => {
  await occupy(t, 8787);
  const PATH = mkdtempSync(join(tmpdir(), 'acp-test-'));
  t.after(() => rmSync(PATH, { recursive: true }));
  for (const name of ['opencode', 'opencode.cmd'])
    writeFileSync(join(PATH, name), '', { mode: 0o755 });
  const demo = await startDemo({ args: ['--token', 'a-token'], env: { PATH } });
  t.after(() => demo.close());

  const { port, hash } = new URL(demo.link);
  assert.notEqual(port, '8787');
  assert.equal(hash, '#token=a-token');
  assert.match(demo.output, /Agents: Demo agent \(scripted\), OpenCode\n/);
  assert.match(await (await fetch(demo.link)).text(), /<acp-session/);
  await demo.stop();
  assert.deepEqual(readdirSync(demo.temp), []);
});

test('a busy port that was asked for is an error', async (t) => {
  const port = await occupy(t, 0);
  const demo = await startDemo({ args: ['--port', String(port)] });
  t.after(() => demo.close());
  assert.match(demo.output, new RegExp(`Port ${port} is in use`));
  assert.equal(await demo.stop(), 1);
  assert.deepEqual(readdirSync(demo.temp), []);
});
