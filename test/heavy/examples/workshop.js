// What the checks share: the tarball, a project that has it, its demo, a static site and a browser.
import express from 'express';
import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { launchChrome } from '../../support/chrome.js';
import { until } from '../../support/until.js';

export const TOKEN = 'example-token';

/** Without the settings that `npm run` hands down, which name the checkout as the project. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_local)/.test(name),
  ),
);

export async function run(command, cwd) {
  try {
    return (await promisify(exec)(command, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
  } catch (error) {
    throw new Error(`${command} failed in ${cwd}:\n${error.stdout}${error.stderr}`);
  }
}

/** Runs `npx acp-elements demo` in a project. Resolves with its origin, and a way to end it. */
export async function startDemo(project, origin) {
  const args = ['demo', '--port', '0', '--token', TOKEN, '--origin', origin];
  const child = spawn('npx', ['--no', '--', 'acp-elements', ...args], {
    cwd: project,
    env: { ...env, DEMO_AGENT_FAST: '1' },
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
  const printed = () => {
    if (child.exitCode !== null) throw new Error(`The demo exited:\n${output}`);
    return /(http:\/\/\S+)\/#token=/.exec(output)?.[1];
  };
  const stop = () => (
    child.exitCode === null && !child.signalCode && process.kill(-child.pid),
    closed
  );
  // On Ctrl+C, Playwright ends this process before the run's own clean-up is through.
  process.once('exit', stop);
  const url = await until(printed, 'the demo’s link', 120_000).catch(async (error) => {
    await stop();
    throw error;
  });
  return { url, stop };
}

/** Set TARBALL to use one that is packed already. */
async function pack(folder) {
  if (process.env.TARBALL) return resolve(process.env.TARBALL);
  await run(`npm pack --pack-destination "${folder}"`, '.');
  return join(folder, (await readdir(folder))[0]);
}

export async function openWorkshop(onEnd) {
  const folder = await mkdtemp(join(tmpdir(), 'acp-examples-'));
  onEnd(() => rm(folder, { recursive: true, force: true }));
  const tarball = await pack(folder);

  const app = express();
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onEnd(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;

  /** An empty project that has installed the package from `source`, and nothing else. */
  async function emptyProject(name, source) {
    const project = join(folder, name);
    await mkdir(project);
    await writeFile(join(project, 'package.json'), '{ "private": true, "type": "module" }');
    await run(`npm install --prefer-offline --engine-strict "${source}"`, project);
    return project;
  }

  /** A copy of a project of ours, with its locked dependencies and the tarball. */
  async function copyProject(source) {
    const project = join(folder, basename(source));
    const filter = (path) => !['node_modules', 'dist'].includes(basename(path));
    await cp(source, project, { recursive: true, filter });
    await run(
      `npm install --prefer-offline --engine-strict --ignore-scripts "${tarball}"`,
      project,
    );
    return project;
  }

  const project = await emptyProject('packed', tarball);
  const demo = await startDemo(project, origin);
  onEnd(demo.stop);
  const browser = await launchChrome();
  onEnd(() => browser.close());

  return {
    folder,
    tarball,
    project,
    installed: join(project, 'node_modules', 'acp-elements'),
    emptyProject,
    copyProject,
    app,
    origin,
    gateway: demo.url,
    /** Puts this run's gateway in place of the usual one. */
    aim: (text) => text.replaceAll('localhost:8787', new URL(demo.url).host),
    browser,
  };
}
