// Runs the built `acp-elements demo`, and edits its board as a user would.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { until } from './until.js';

const CLI = fileURLToPath(new URL('../../dist/lib/cli.js', import.meta.url));

/** Its agent has no pauses, and finds no real agent, unless `env` says otherwise. */
export async function startDemo({ args = ['--port', '0'], env } = {}) {
  const temp = mkdtempSync(join(tmpdir(), 'acp-test-'));
  const child = spawn(process.execPath, [CLI, 'demo', ...args], {
    env: { ...process.env, TMPDIR: temp, TEMP: temp, PATH: temp, DEMO_AGENT_FAST: '1', ...env },
  });
  const exited = once(child, 'close');
  let output = '';
  let ended = false;
  void exited.then(() => (ended = true));
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  await until(() => output.includes('Ctrl+C') || ended, 'the demo to start');
  return {
    output,
    temp,
    link: /http:\S+/.exec(output)?.[0],
    folder: /Folder: (.+)/.exec(output)?.[1],
    /** Resolves with its exit code. */
    async stop() {
      child.kill('SIGTERM');
      return (await exited)[0];
    },
    async close() {
      await this.stop();
      rmSync(temp, { recursive: true, force: true });
    },
  };
}

export const nodeOf = (board, label) => board.getByRole('button', { name: `${label},` });

export async function centreOf(locator) {
  await locator.hover();
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

export async function drag(from, to) {
  const { mouse } = from.page();
  await centreOf(from);
  await mouse.down();
  await mouse.move(to.x, to.y, { steps: 4 });
  await mouse.up();
}

async function name(board, label) {
  await board.getByRole('textbox', { name: 'Name' }).fill(label);
  await board.getByRole('textbox', { name: 'Name' }).press('Enter');
}

/** Renames Billing to Payments, and adds Fraud check behind Orders API. */
export async function editOrderPipeline(board) {
  await nodeOf(board, 'Billing').dblclick();
  await name(board, 'Payments');
  await board.getByRole('button', { name: 'Add node' }).click();
  await name(board, 'Fraud check');
  const port = board.locator('[data-id="orders-api"] .port');
  await drag(port, await centreOf(nodeOf(board, 'Fraud check')));
}
