import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from '../../../src/session/client.ts';
import { decide } from '../../../src/session/policy.ts';
import { actionRequest } from '../../../src/session/requests.ts';
import { createMockAgent } from '../../../src/testing/mock-agent.ts';
import { aborted, openSession, outline, when } from '../../support/session.js';

const EDIT = { title: 'Edit a.ts', kind: 'edit', locations: [{ path: '/project/a.ts' }] };

/** Each prompt asks for every call at once; `answers` collects the chosen options. */
async function asking(t, calls, options) {
  const answers = [];
  const script = async (turn) => {
    const chosen = await Promise.all(calls.map((call) => turn.askPermission(call)));
    answers.push(...chosen.map((option) => option?.optionId ?? 'cancelled'));
  };
  const opened = await openSession(t, script, options);
  const audit = () =>
    opened.client.getSnapshot().audit.map(({ outcome, by }) => `${outcome} by ${by}`);
  return { ...opened, answers, audit };
}

const allowSrc = [{ decision: 'allow', path: 'src/**' }];
const denyEnv = { rules: [{ decision: 'deny', path: '**/.env' }], default: 'allow' };
for (const [name, policy, action, expected] of [
  ['no policy', undefined, {}, 'ask'],
  ['no policy, for an App', undefined, { source: 'app' }, 'allow'],
  ['a default, for an App', { default: 'deny' }, { source: 'app' }, 'deny'],
  ['a kind', [{ decision: 'allow', kind: ['read', 'search'] }], { kind: 'read' }, 'allow'],
  [
    'the first rule',
    [{ decision: 'deny', name: 'rm *' }, { decision: 'allow' }],
    { name: 'rm -r /a/b' },
    'deny',
  ],
  [
    'a name that only looks like a pattern',
    [{ decision: 'allow', name: 'a.c' }],
    { name: 'abc' },
    'ask',
  ],
  [
    'a server',
    [{ decision: 'deny', server: 'board', source: 'app' }],
    { source: 'app', server: 'board' },
    'deny',
  ],
  ['a path in the folder', allowSrc, { paths: ['/project/src/a.ts'] }, 'allow'],
  ['a path that climbs out', allowSrc, { paths: ['src/../../etc/passwd'] }, 'ask'],
  ['a folder with the same start', allowSrc, { paths: ['/project2/src/a.ts'] }, 'ask'],
  ['one path of two', allowSrc, { paths: ['src/a.ts', 'b.ts'] }, 'ask'],
  ['no path', allowSrc, {}, 'ask'],
  ['one denied path of two', denyEnv, { paths: ['a.ts', '/home/.env'] }, 'deny'],
  ['a path in the input', denyEnv, { input: { file_path: 'deep\\.env' } }, 'deny'],
  ['an async function', async ({ name }) => (name === 'tool' ? 'deny' : 'allow'), {}, 'deny'],
]) {
  test(`policy: ${name}`, async () => {
    const request = actionRequest(
      { id: 's', cwd: '/project' },
      { source: 'agent', name: 'tool', ...action },
    );
    assert.equal(await decide(policy, request, '/project'), expected);
  });
}

for (const [name, policy, answer, audited] of [
  ['allows', 'allow', 'allow', 'allowed by policy'],
  ['denies', 'deny', 'deny', 'denied by policy'],
  ['asks with no one there', undefined, 'deny', 'denied by unattended'],
  ['throws', () => assert.fail('broken'), 'deny', 'denied by policy-error'],
  ['gives no decision', () => true, 'deny', 'denied by policy-error'],
  [
    'has a misspelt rule',
    [{ decision: 'allow', paths: 'src/**' }],
    'deny',
    'denied by policy-error',
  ],
]) {
  test(`a policy that ${name}`, async (t) => {
    const { session, answers, audit } = await asking(t, [EDIT], { policy });
    await session.prompt('Go');
    assert.deepEqual([answers, audit()], [[answer], [audited]]);
  });
}

test('several requests are each shown and answered once; a denial is the agent’s reject option', async (t) => {
  const { client, session, answers } = await asking(t, [EDIT, { title: 'Run' }]);
  client.attend();
  const turn = session.prompt('Go');
  const [edit, run] = await when(
    session,
    ({ permissions }) => permissions.length === 2 && permissions,
  );
  assert.deepEqual(edit.paths, ['/project/a.ts']);
  assert.throws(() => session.answer(edit.id, 'maybe'), /one of: allow, always, deny/);
  assert.deepEqual(
    [
      session.answer(run.id, 'deny'),
      session.answer(run.id, 'allow'),
      session.answer(edit.id, 'allow'),
    ],
    [true, false, true],
  );
  await turn;
  assert.deepEqual(answers, ['allow', 'deny']);
  assert.deepEqual(outline(session.getSnapshot()).slice(1, 3), [
    'tool: Edit a.ts undefined',
    'tool: Run undefined',
  ]);
});

test('“always” is remembered for the same command alone, and yields to the policy', async (t) => {
  const calls = [{ title: 'Shell', kind: 'execute', rawInput: { command: 'npm test' } }];
  const { client, session, audit } = await asking(t, calls);
  client.attend();
  client.on('permission', ({ request }) => session.answer(request.id, 'always'));
  await session.prompt('First');
  await session.prompt('Again');
  calls[0].rawInput = { command: 'rm -r .' };
  await session.prompt('Another');
  client.policy = 'deny';
  await session.prompt('Forbidden');
  assert.deepEqual(audit(), [
    'allowed by user',
    'allowed by remembered',
    'allowed by user',
    'denied by policy',
  ]);
});

test('Stop sends session/cancel and answers every pending request as cancelled', async (t) => {
  const policy = ({ title }) => (title === 'Hung' ? new Promise(() => {}) : 'ask');
  const { client, session, answers, audit } = await asking(t, [{ title: 'Hung' }, EDIT], {
    policy,
  });
  client.attend();
  const turn = session.prompt('Go');
  await when(session, ({ permissions }) => permissions.length);
  session.cancel();
  assert.equal(await turn, 'cancelled');
  assert.deepEqual(answers, ['cancelled', 'cancelled']);
  assert.deepEqual(audit(), ['cancelled by cancel', 'cancelled by cancel']);
  assert.deepEqual(session.getSnapshot().permissions, []);
});

test('a request is denied when the last attendant leaves', async (t) => {
  const { client, session, answers } = await asking(t, [EDIT]);
  const leave = client.attend();
  const turn = session.prompt('Go');
  await when(session, ({ permissions }) => permissions.length);
  leave();
  await turn;
  assert.deepEqual(answers, ['deny']);
});

test('fs and terminal are advertised only as far as they are given', async (t) => {
  const advertised = async (options) => {
    const client = createClient({ agent: createMockAgent(), ...options });
    t.after(() => client.close());
    const sent = [];
    client.on('wire', ({ message }) => sent.push(message));
    await client.connect();
    const { fs, terminal } = sent[0].params.clientCapabilities;
    return [fs.readTextFile, fs.writeTextFile, terminal];
  };
  assert.deepEqual(await advertised(), [false, false, false]);
  assert.deepEqual(await advertised({ fs: { readTextFile() {} }, terminal() {} }), [
    true,
    false,
    true,
  ]);
});

test('fs and terminal are off by default', async (t) => {
  const errors = [];
  const { client, session } = await openSession(t, async ({ client, sessionId }) => {
    await client
      .request('fs/read_text_file', { sessionId, path: '/a' })
      .catch(({ code }) => errors.push(code));
    await client
      .request('terminal/create', { sessionId, command: 'ls' })
      .catch(({ code }) => errors.push(code));
  });
  await session.prompt('Go');
  assert.deepEqual(errors, [-32601, -32601]);
  assert.deepEqual(client.getSnapshot().audit, []);
});

test('a write goes through the broker, with its diff', async (t) => {
  const files = { '/project/a': 'old', '/project/.env': 'KEY=1' };
  const fs = {
    readTextFile: ({ path }) => files[path],
    writeTextFile: ({ path, content }) => void (files[path] = content),
  };
  const { client, session } = await openSession(
    t,
    async ({ client, sessionId, say }) => {
      for (const path of Object.keys(files)) {
        await client
          .request('fs/write_text_file', { sessionId, path, content: 'new' })
          .catch(({ message }) => say(message));
      }
    },
    { fs, policy: denyEnv },
  );
  await session.prompt('Go');
  assert.deepEqual(files, { '/project/a': 'new', '/project/.env': 'KEY=1' });
  assert.equal(outline(session.getSnapshot())[1], 'agent: Permission denied: Write /project/.env');
  assert.deepEqual(client.getSnapshot().audit[0].request.content, [
    { type: 'diff', path: '/project/a', oldText: 'old', newText: 'new' },
  ]);
});

test('a command goes through the broker, shows its output, and can be killed', async (t) => {
  const ran = [];
  const terminal = async ({ command }, { write, signal }) => {
    ran.push(command);
    write('ab€€');
    await aborted(signal);
    return { signal: 'SIGTERM' };
  };
  let output;
  const { session } = await openSession(
    t,
    async ({ client, sessionId }) => {
      await assert.rejects(
        client.createTerminal({ sessionId, command: 'rm' }),
        /Permission denied/,
      );
      const handle = await client.createTerminal({
        sessionId,
        command: 'npm',
        args: ['run', 'a b'],
        outputByteLimit: 4,
      });
      await handle.kill();
      await handle.waitForExit();
      output = await handle.currentOutput();
      await handle.release();
    },
    { terminal, policy: [{ decision: 'allow', kind: 'execute', name: 'npm *' }] },
  );
  await session.prompt('Go');
  assert.deepEqual([ran, output.output, output.truncated], [['npm'], '€', true]);
  assert.deepEqual(Object.values(session.getSnapshot().terminals), [
    { command: 'npm run "a b"', output: 'ab€€', exit: { signal: 'SIGTERM' } },
  ]);
});
