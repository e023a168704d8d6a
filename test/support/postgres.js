// A PostgreSQL server of the test's own, in a temporary folder and on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { requireProgram } from './requirements.js';
import { until } from './until.js';

// So that a test file that is stopped still ends its server.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

const DEBIAN = '/usr/lib/postgresql';

export function postgresFolder() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const folders = versions.map((version) => join(DEBIAN, version, 'bin'));
  return dirname(requireProgram(['initdb'], 'postgresql', folders));
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Resolves with the rows of one query, on a connection of its own. */
export async function sql(url, text, values) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

export async function startPostgres() {
  const bin = postgresFolder();
  const folder = mkdtempSync(join(tmpdir(), 'acp-postgres-'));
  const data = join(folder, 'data');
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: {} };
  const init = ['-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--locale=C.UTF-8'];
  execFileSync(join(bin, 'initdb'), [...init, '--no-sync'], { ...options, stdio: 'pipe' });

  const port = await freePort();
  const urlOf = (name, role = 'postgres') => `postgres://${role}@127.0.0.1:${port}/${name}`;
  const admin = (text) => sql(urlOf('postgres'), text);
  let server;
  let databases = 0;
  const stopAtExit = () => server.kill('SIGQUIT');
  process.on('exit', stopAtExit);

  async function start() {
    const args = ['-D', data, '-h', '127.0.0.1', '-p', port, '-k', ''];
    server = spawn(join(bin, 'postgres'), args, { ...options, stdio: 'ignore' });
    await until(() => admin('SELECT 1').catch(() => false), 'PostgreSQL', 120_000);
  }

  /** SIGINT is a fast shutdown. After SIGQUIT the next start recovers as from a crash. */
  async function stop(signal = 'SIGINT') {
    if (server.kill(signal)) await once(server, 'exit');
  }

  await start();
  await admin('CREATE ROLE gateway LOGIN');
  return {
    start,
    stop,
    /** Resolves with the URL of an empty database, for a role that owns it and is no superuser. */
    async createDatabase() {
      const name = `test${++databases}`;
      await admin(`CREATE DATABASE ${name} OWNER gateway`);
      return urlOf(name, 'gateway');
    },
    /** Recovery after a crash takes longer with each database that is left. */
    dropDatabase: (url) => admin(`DROP DATABASE ${new URL(url).pathname.slice(1)} WITH (FORCE)`),
    async close() {
      await stop('SIGQUIT');
      process.off('exit', stopAtExit);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
