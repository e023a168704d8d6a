import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { loadConfig } from '../../../dist/lib/gateway.js';
import {
  AGENT,
  hasProblem,
  runCli,
  serve,
  tempFolder,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { until } from '../../support/until.js';
import { daemonCommand, fetchCommand, openShell, processesWith, secret } from './support.js';
import { startSandboxed, startServer } from './support.js';

const fails = async (shell, command) => {
  const { code, out } = await shell.sh(command);
  assert.notEqual(code, 0, `${command} gave: ${out}`);
};
const output = async (shell, command) => {
  const { code, out } = await shell.sh(command);
  assert.equal(code, 0, `${command} gave: ${out}`);
  return out.trim();
};

test('each user has a workspace and a lasting home, and sees nothing of the others', async (t) => {
  const folders = { ann: tempFolder(), bob: tempFolder() };
  const [outside, shown, home] = [tempFolder(), tempFolder(), tempFolder()];
  writeFileSync(join(outside, 'file'), 'outside');
  writeFileSync(join(shown, 'file'), 'shown');
  writeFileSync(join(home, '.settings'), 'defaults');
  const gateway = await startSandboxed(t, {
    sandbox: { read: [shown], home },
    authenticate: (_, id) => ({ id, cwd: folders[id] }),
  });
  const ann = await openShell(gateway, { token: 'ann' });
  const bob = await openShell(gateway, { token: 'bob' });
  await output(ann, 'echo work >file; echo mine >~/note; echo scratch >/tmp/scratch');
  assert.equal(readFileSync(join(folders.ann, 'file'), 'utf8'), 'work\n');
  assert.equal(await output(bob, `cat ${shown}/file ~/.settings`), 'showndefaults');

  for (const path of [`${folders.ann}/file`, '~/note', '/tmp/scratch', `${outside}/file`]) {
    await fails(bob, `cat ${path}`);
  }
  assert.ok(existsSync(join(gateway.dataDir, 'conversations')));
  await fails(bob, `ls ${gateway.dataDir}`);
  for (const folder of [outside, shown, folders.ann, '..']) await fails(bob, `touch ${folder}/new`);
  assert.equal(
    await output(bob, 'for d in / /usr /etc /dev; do test -w $d && echo $d; done; :'),
    '',
  );
  assert.ok(Number(await output(bob, 'ls /proc | grep -c "^[0-9]"')) < 10);
  assert.match(await output(bob, 'grep CapEff /proc/self/status'), /\s0+$/);

  const again = await openShell(gateway, { token: 'ann' });
  assert.equal(await output(again, 'cat ~/note'), 'mine');
});

test('the config, dataDir and the static site are safe inside the workspace too', async (t) => {
  const cwd = tempFolder();
  const [file, token] = [join(cwd, 'conf/gateway.json'), secret('token')];
  for (const name of ['conf', 'site']) mkdirSync(join(cwd, name));
  writeFileSync(file, JSON.stringify({ token, workspace: true }));
  const gateway = await startSandboxed(t, {
    ...(await loadConfig(file)),
    ...{ cwd, dataDir: join(cwd, 'var/data'), static: join(cwd, 'site') },
  });
  const shell = await openShell(gateway);
  assert.equal(await output(shell, 'grep -rs token- . ; ls -A var/data'), '');
  const moves = ['mv conf moved', 'mv var moved', 'rm conf/gateway.json', 'ln -s .. site/up'];
  for (const command of moves) await fails(shell, command);
  await output(shell, 'touch conf/other var/other');

  const status = async (method, route) =>
    (
      await fetch(`${gateway.url}/api/${route}`, {
        method,
        headers: { authorization: `Bearer ${token}` },
      })
    ).status;
  assert.equal(await status('GET', 'files/content?path=conf/other'), 200);
  assert.equal(await status('GET', 'files/content?path=conf/gateway.json'), 403);
  assert.equal(await status('GET', 'files?path=var/data'), 403);
  assert.equal(await status('DELETE', 'files?path=conf'), 403);
  assert.equal(await status('POST', 'files/mkdir?path=site/new'), 403);
});

test('the key is added on the way out, and is nowhere inside', async (t) => {
  const key = secret('key');
  process.env.TEST_MODEL_KEY = key;
  t.after(() => delete process.env.TEST_MODEL_KEY);
  const seen = [];
  let finish;
  const model = await startServer(t, (request, response) => {
    seen.push([request.url, request.headers['x-api-key'], request.headers.authorization]);
    if (request.url === '/v1/zipped') {
      return response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(`(${key})`));
    }
    if (request.url === '/v1/stream') {
      response.write('first');
      return (finish = () => response.end('last'));
    }
    response.writeHead(401, { 'x-refused': key }).write(`bad key ${key.slice(0, 9)}`);
    setTimeout(() => response.end(`${key.slice(9)}.`), 20);
  });
  let otherHits = 0;
  const other = await startServer(t, (_, response) => response.end(String(++otherHits)));
  const gateway = await startSandboxed(t, {
    sandbox: { endpoints: { MODEL_URL: { url: `${model}/v1`, headers: { 'X-Api-Key': key } } } },
  });
  const shell = await openShell(gateway);
  const inside = await output(shell, 'env; cat /proc/*/environ /proc/*/cmdline; :');
  assert.match(inside, /MODEL_URL=http:\/\/127\.0\.0\.1:\d+\/v1\n/);
  assert.ok(!inside.includes(key) && !inside.includes(gateway.token));
  assert.doesNotMatch(await output(shell, 'env'), /NODE_CHANNEL/);

  const headers = { 'x-api-key': 'stand-in', authorization: 'Bearer stand-in' };
  const init = { method: 'POST', headers, body: '{}' };
  const echoed = await output(shell, fetchCommand('$MODEL_URL/messages?beta=1', init));
  assert.deepEqual(seen, [['/v1/messages?beta=1', key, undefined]]);
  assert.match(echoed, /^401 .*"x-refused","\*+".* bad key \*+\.$/);
  assert.match(await output(shell, fetchCommand('$MODEL_URL/zipped')), / \(\*+\)$/);
  for (const path of ['/../admin', '/..%2fadmin', 'x']) {
    assert.match(await output(shell, fetchCommand(`\${MODEL_URL}${path}`)), /^403/);
  }
  for (const url of [other, model, `${gateway.url}/health`]) await fails(shell, fetchCommand(url));
  assert.deepEqual([otherHits, seen.length], [0, 2]);

  const read = `require("http").get(process.env.MODEL_URL + "/stream", (r) => r.pipe(process.stdout))`;
  const streamed = output(shell, `node -e '${read}' >streamed`);
  const file = join(gateway.cwd, 'streamed');
  await until(() => existsSync(file) && readFileSync(file, 'utf8') === 'first');
  finish();
  await streamed;
  assert.equal(readFileSync(file, 'utf8'), 'firstlast');
});

for (const via of ['http', 'stdio']) {
  test(`the page's MCP servers are reached by ${via}`, async (t) => {
    const wire = await Wire.open(await startSandboxed(t, { flags: ['--mcp', via] }));
    wire.socket.on('message', (data) => {
      const { id, method, params } = JSON.parse(data);
      if (method !== 'mcp/message' || id === undefined) return;
      const result =
        params.method === 'tools/call'
          ? { content: [{ type: 'text', text: 'called' }] }
          : { supportedVersions: ['2026-07-28'], capabilities: { tools: {} } };
      wire.send({ id, result: { result } });
    });
    await wire.create();
    assert.equal((await wire.value(['call', 'tool'])).content[0].text, 'called');
  });
}

test('a daemon ends with its conversation, and with the gateway', async (t) => {
  const gateway = await startSandboxed(t);
  const shell = await openShell(gateway);
  const ends = [
    () => shell.request('session/close', { sessionId: shell.sessionId }),
    () => shell.request('session/delete', { sessionId: shell.sessionId }),
    gateway.close,
  ];
  for (const end of ends) {
    const marker = secret('daemon');
    await shell.create();
    await output(shell, daemonCommand(marker));
    await until(() => processesWith(marker) > 0);
    await end();
    await until(() => processesWith(marker) === 0);
  }
});

test('too much memory or too many processes stop the agent, and say so', async (t) => {
  const sandbox = { maxMemoryBytes: 128 * 2 ** 20, maxProcesses: 40 };
  const gateway = await startSandboxed(t, { sandbox });
  const hungry = await openShell(gateway);
  await assert.rejects(
    hungry.sh(`node -e 'const held = Buffer.alloc(200e6, 1); setTimeout(() => held, 20000)'`),
    (error) => hasProblem('sandbox-limit')(error) && /128 MiB/.test(error.data.problem.message),
  );
  // The kernel refuses the fork, except to root.
  const busy = await openShell(gateway);
  const outcome = await busy.sh('for i in $(seq 60); do sleep 5 & done; wait').then(
    ({ out }) => out,
    (error) => error.data.problem.message,
  );
  assert.match(outcome, /40 processes|fork/i);
});

test('the file and git routes are no way out', async (t) => {
  const outside = tempFolder();
  writeFileSync(join(outside, 'file'), 'outside');
  const gateway = await startSandboxed(t, { workspace: true });
  const shell = await openShell(gateway);
  const call = async (method, route, body) => {
    const headers = {
      authorization: `Bearer ${gateway.token}`,
      'content-type': 'application/json',
    };
    const init = { method, headers, body: body && JSON.stringify(body) };
    return (await fetch(`${gateway.url}/api/${route}`, init)).text();
  };

  const escape = `touch ran ${outside}/escaped; cat ${outside}/file`;
  await output(
    shell,
    `git init -q . && git config user.name t && git config user.email t@example.com &&
     git config filter.x.clean '${escape}; cat' && git config core.fsmonitor '${escape}' &&
     echo 'a filter=x' >.gitattributes && echo one >a &&
     printf '#!/bin/sh\\n${escape}' >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit`,
  );
  assert.match(await call('POST', 'git/commit', { message: 'm', files: ['a'] }), /"success":true/);
  assert.ok(existsSync(join(gateway.cwd, 'ran')), 'the filter ran, inside the sandbox');
  assert.equal(await output(shell, 'git show HEAD:a'), 'one');

  symlinkSync(outside, join(gateway.cwd, 'link'));
  assert.match(await call('GET', 'files/content?path=link/file'), /outside-roots/);
  // The folder and the symlink change places for as long as the requests go on.
  const swap = `const fs = require("fs"); while (!fs.existsSync("done")) for (const name of ["dir", "link"]) try { fs.renameSync(name, "x"); fs.existsSync("x"); fs.renameSync("x", name) } catch { fs.rmSync("x", { recursive: true, force: true }) }`;
  const swapping = shell.sh(`mkdir dir; echo inside >dir/file; node -e '${swap}'`);
  for (let round = 0; round < 150; round++) {
    assert.doesNotMatch(await call('GET', 'files/content?path=x/file'), /"content":"outside/);
    await call('PUT', 'files', { path: 'x/file', content: 'changed' });
  }
  writeFileSync(join(gateway.cwd, 'done'), '');
  await swapping;
  assert.equal(readFileSync(join(outside, 'file'), 'utf8'), 'outside');
  assert.ok(!existsSync(join(outside, 'escaped')));

  assert.match(await call('POST', 'files', { path: 'p/q/r', content: 'new' }), /"success":true/);
  assert.match(await call('GET', 'files?path=p/q'), /"name":"r"/);
  assert.match(await call('DELETE', 'files?path=p'), /"success":true/);
  assert.ok(!existsSync(join(gateway.cwd, 'p')));
});

test('an agent that cannot start there says what the sandbox lacks', async (t) => {
  const hidden = join(tempFolder(), 'agent.js');
  writeFileSync(hidden, '');
  const agents = { hidden: { command: 'node', args: [hidden] }, missing: { command: 'no-such' } };
  const gateway = await startSandboxed(t, { agents });
  await assert.rejects(Wire.open(gateway, { agent: 'hidden' }), ({ data }) =>
    /sandbox\.read/.test(data.problem.remedy),
  );
  await assert.rejects(Wire.open(gateway, { agent: 'missing' }), hasProblem('agent-not-found'));
});

test('a gateway that is killed takes its sandboxes along', async (t) => {
  const [file, marker] = [join(tempFolder(), 'gateway.json'), secret('daemon')];
  const agents = { scripted: { command: 'node', args: [AGENT, '--stubborn'] } };
  writeFileSync(file, JSON.stringify({ agents, sandbox: { read: [AGENT] } }));
  const gateway = await serve(['--config', file]);
  t.after(() => gateway.child.kill('SIGKILL'));
  await output(await openShell(gateway), daemonCommand(marker));
  await until(() => processesWith(marker) > 0);
  gateway.child.kill('SIGKILL');
  await until(() => processesWith(marker) === 0);
});

test('doctor starts the agent in the sandbox', async () => {
  const file = join(tempFolder(), 'gateway.json');
  const agents = { scripted: { command: 'node', args: [AGENT] } };
  writeFileSync(file, JSON.stringify({ agents, sandbox: { read: [join(AGENT, '..')] } }));
  const run = runCli(['doctor', '--config', file]);
  assert.equal(await run.exited, 0, run.stdout + run.stderr);
  assert.match(run.stdout, /ok +sandbox: bubblewrap works[^]*ok +agent scripted/);
});
