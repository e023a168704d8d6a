// Everything that these tests try to reach from a sandbox is made here or by the test itself.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { createGateway } from '../../../dist/lib/gateway.js';
import { AGENT, tempFolder, Wire } from '../../fixtures/gateway/harness.js';

export const secret = (label) => `${label}-${randomUUID()}`;

/** The built gateway, with the scripted agent in a sandbox. */
export async function startSandboxed(t, { sandbox, flags = [], ...options } = {}) {
  const config = {
    agents: { scripted: { command: process.execPath, args: [AGENT, ...flags] } },
    cwd: tempFolder(),
    dataDir: join(tempFolder(), 'data'),
    logLevel: process.env.GATEWAY_LOG ?? 'silent',
    port: 0,
    ...options,
    sandbox: { ...sandbox, read: [dirname(AGENT), ...(sandbox?.read ?? [])] },
  };
  const gateway = createGateway(config);
  t.after(gateway.close);
  const url = await gateway.listen();
  return { ...config, ...gateway, url, acpUrl: `${url.replace('http', 'ws')}/acp` };
}

/** A conversation whose `sh` runs a command in the sandbox, and resolves with `{ code, out }`. */
export async function openShell(gateway, options) {
  const wire = await Wire.open(gateway, options);
  await wire.create();
  return Object.assign(wire, { sh: (command) => wire.value(['shell', command]) });
}

export async function startServer(t, handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A shell command that prints the response's status and body. `url` may use variables. */
export const fetchCommand = (url, init = {}) =>
  `node -e 'fetch(process.argv[1], ${JSON.stringify(init)}).then(async (r) => console.log(r.status, JSON.stringify([...r.headers]), await r.text()))' "${url}"`;

/** How many processes of this machine have `marker` in their command line. */
export function processesWith(marker) {
  const commandOf = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  return readdirSync('/proc').filter((pid) => Number(pid) && commandOf(pid).includes(marker))
    .length;
}

/** A shell command that leaves a daemon behind, which ends by itself after two minutes. */
export const daemonCommand = (marker) =>
  `M=${marker.slice(0, 8)}; setsid nohup sh -c 'sleep 120; :' "$M"${marker.slice(8)} >/dev/null 2>&1 &`;
