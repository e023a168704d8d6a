// Runs the official suite's CLI, and reads its results.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tempFolder } from '../../../fixtures/gateway/harness.js';

export const VERSIONS = ['2025-11-25', '2026-07-28'];
const PACKAGE = fileURLToPath(
  new URL('../node_modules/@modelcontextprotocol/conformance', import.meta.url),
);

/** The scenarios that a version requires of a `client` or a `server`. */
export function required(version, side) {
  const text = readFileSync(join(PACKAGE, 'requirements', `${version}.yaml`), 'utf8');
  return new RegExp(`^${side}:\n((?:  - .*\n)+)`, 'm').exec(text)[1].match(/(?<=- ).*/g);
}

/** Resolves with the faults of each scenario that has run: its failures and its warnings. */
export async function runSuite(side, version, args) {
  const folder = tempFolder();
  const common = ['--requirements', version, '--output-dir', folder];
  const cli = [join(PACKAGE, 'dist', 'index.js'), side, ...common, ...args];
  await once(spawn(process.env.CONFORMANCE_NODE, cli, { stdio: 'ignore' }), 'close');
  const files = readdirSync(folder, { recursive: true }).filter((f) => f.endsWith('checks.json'));
  return new Map(
    files.map((file) => {
      const name = dirname(file).replace(/-\d{4}-\d\d-\d\dT.*/, '');
      const checks = JSON.parse(readFileSync(join(folder, file), 'utf8'));
      const faults = checks
        .filter(({ status }) => status === 'FAILURE' || status === 'WARNING')
        .map(
          ({ status, id, errorMessage, description }) =>
            `${status} ${id}: ${errorMessage ?? description}`,
        );
      if (checks.length === 0) faults.push('No check ran.');
      return [side === 'server' ? name.replace(/^server-/, '') : name, faults];
    }),
  );
}

/** Serves on loopback until the test `t` ends. */
export async function listen(t, handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => (server.close(), server.closeAllConnections()));
  return `http://127.0.0.1:${server.address().port}/mcp`;
}
