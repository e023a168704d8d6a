// Two ways to start gateways that share a database.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scriptedAgent, serve, tempFolder } from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { freePort, sql } from '../../support/postgres.js';
import { until } from '../../support/until.js';

const TOKEN = 'shared-by-all-gateways';

function startNginx(folder, port, upstreams) {
  const site = readFileSync('deploy/nginx.conf', 'utf8')
    .replace('server gateway:8787;', upstreams.map((one) => `server 127.0.0.1:${one};`).join(''))
    .replace('listen 8080', `listen 127.0.0.1:${port}`);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
    .map((name) => `${name}_temp_path ${join(folder, name)};`)
    .join('\n');
  const file = join(folder, 'nginx.conf');
  writeFileSync(
    file,
    `daemon off; master_process off; pid ${join(folder, 'pid')}; events {}
    http { access_log off; ${temporary} ${site} }`,
  );
  return spawn('nginx', ['-p', folder, '-e', 'stderr', '-c', file], { stdio: 'ignore' });
}

/**
 * Three built gateways in processes of their own, behind nginx as deploy/nginx.conf sets it up. They
 * share a workspace and their agent's own sessions, as they would on a volume.
 */
export async function startService(t, database, config = {}) {
  const folder = tempFolder();
  const agent = scriptedAgent('--store', tempFolder());
  const file = join(folder, 'gateway.json');
  const shared = { database, token: TOKEN, cwd: tempFolder(), agents: { a: agent.config } };
  writeFileSync(file, JSON.stringify({ ...shared, ...config }));

  const all = [];
  const start = async (port) => {
    const gateway = await serve(['--config', file, '--port', port]);
    all.push(gateway);
    return Object.assign(gateway, { port: new URL(gateway.url).port, token: TOKEN });
  };
  t.after(async () => {
    for (const { child } of all) child.kill('SIGKILL');
    await Promise.all(
      all.map(({ child }) => child.exitCode ?? child.signalCode ?? once(child, 'exit')),
    );
  });
  const gateways = await Promise.all([0, 1, 2].map(() => start('0')));
  const port = await freePort();
  const nginx = startNginx(
    folder,
    port,
    gateways.map((one) => one.port),
  );
  t.after(() => nginx.kill('SIGKILL'));
  const url = `http://127.0.0.1:${port}`;
  await until(
    () =>
      fetch(`${url}/ready`).then(
        ({ ok }) => ok,
        () => false,
      ),
    'nginx',
  );

  return {
    url,
    acpUrl: `${url.replace('http', 'ws')}/acp`,
    token: TOKEN,
    agent,
    gateways,
    logs: () => all.map(({ stderr }) => stderr).join(''),
    /** Starts another on the port of one that has exited. */
    async replace(gateway) {
      gateways[gateways.indexOf(gateway)] = await start(gateway.port);
    },
    async ownerOf(sessionId) {
      const [row] = await sql(
        database,
        `SELECT url FROM acp_elements.conversations JOIN acp_elements.live_gateways g ON g.id = owner
        WHERE metadata::json ->> 'sessionId' = $1`,
        [sessionId],
      );
      return gateways.find((gateway) => gateway.url === row?.url);
    },
  };
}

/** Gateways in this process, on a new database. Each has an `agent` that tells which processes it started. */
export async function startGateways(t, postgres, options = {}, count = 2) {
  const database = await postgres.createDatabase();
  const [cwd, sessions] = [tempFolder(), tempFolder()];
  const configOf = (agent) => ({
    database,
    cwd,
    agents: { a: agent.config },
    authenticate: (_, token) => token && { id: token },
    ...options,
    limits: { drainMs: 0, ...options.limits },
  });
  const add = async (more) => {
    const agent = scriptedAgent('--store', sessions);
    const gateway = await startGateway({ ...configOf(agent), ...more });
    t.after(gateway.close);
    return { ...gateway, agent, token: 'ada' };
  };
  const gateways = await Promise.all(Array.from({ length: count }, () => add()));
  return Object.assign(gateways, { add, database, configOf });
}
