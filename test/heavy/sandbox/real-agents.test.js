// Each real agent serves guests from a sandbox, on a scripted model. AGENTS=claude,codex picks some.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test } from 'node:test';
import { childrenOf, usageIn } from '../../../src/gateway/isolation/process-table.ts';
import { tempFolder } from '../../fixtures/gateway/harness.js';
import { chatOf, startEmbedSite } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { until } from '../../support/until.js';
import { AGENTS } from '../agents/harness/agents.js';
import { startModel } from '../agents/harness/model.js';
import { daemonCommand, processesWith, secret, startSandboxed, startServer } from './support.js';

const PACKAGES = fileURLToPath(new URL('../agents/node_modules', import.meta.url));
const BOARD = fileURLToPath(new URL('../../../dist/demo/board.js', import.meta.url));
/** Inside a sandbox, the first endpoint always has this URL. */
const MODEL_INSIDE = 'http://127.0.0.1:61001';

const SHELLS = {
  opencode: (command) => ({ tool: 'bash', input: { command, description: 'Run' } }),
  claude: (command) => ({ tool: 'Bash', input: { command } }),
  gemini: (command) => ({ tool: 'run_shell_command', input: { command } }),
  codex: (cmd) => ({ tool: 'exec_command', input: { cmd } }),
};

/** The memory of the one running sandbox, as `sandbox.maxMemoryBytes` counts it. */
function sandboxBytes() {
  const isBwrap = (pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'bwrap\n';
  const sizes = childrenOf(process.pid).flatMap((pid) => {
    try {
      return isBwrap(pid) ? usageIn(`/proc/${childrenOf(pid)[0]}/root/proc`, Infinity).bytes : [];
    } catch {
      // A guest's disk is measured in a sandbox too, which ends at once.
      return [];
    }
  });
  return Math.max(...sizes);
}

function configOf(name, model, key) {
  const { command, env, files } = AGENTS[name];
  const home = tempFolder();
  for (const [file, text] of Object.entries(files(MODEL_INSIDE))) {
    mkdirSync(dirname(join(home, file)), { recursive: true });
    writeFileSync(join(home, file), text);
  }
  // Codex's own sandbox cannot be nested in ours.
  const mode = name === 'codex' && { INITIAL_AGENT_MODE: 'agent-full-access' };
  const [program, ...args] = command.map((word) => (existsSync(word) ? realpathSync(word) : word));
  return {
    agents: { [name]: { command: program, args, env: { ...env(MODEL_INSIDE), ...mode } } },
    sandbox: {
      read: [PACKAGES],
      home,
      endpoints: { MODEL_URL: { url: model.url, headers: { 'x-api-key': key } } },
    },
  };
}

for (const name of process.env.AGENTS?.split(',') ?? Object.keys(AGENTS)) {
  const tooOld = parseInt(process.versions.node) < (AGENTS[name].node ?? 0);
  const skip = tooOld && `it needs Node ${AGENTS[name].node}`;
  test(`${name}: a guest's commands work, and reach nothing else`, { skip }, async (t) => {
    const [model, site, browser] = await Promise.all([
      startModel(),
      startEmbedSite(),
      launchChrome(),
    ]);
    t.after(() => Promise.all([browser.close(), model.close(), site.close()]));
    const [key, diary, marker] = [secret('key'), secret('diary'), secret('daemon')];
    const [template, outside] = [tempFolder(), tempFolder()];
    process.env.TEST_MODEL_KEY = key;
    writeFileSync(join(template, 'starter.txt'), 'from the template');
    let otherHits = 0;
    const other = await startServer(t, (_, response) => response.end(String(++otherHits)));
    const gateway = await startSandboxed(t, {
      ...configOf(name, model, key),
      guests: { template },
      origins: [site.origin],
      mcpServers: { board: { command: process.execPath, args: [BOARD] } },
    });

    let turns = 0;
    async function visit() {
      const page = await browser.newPage();
      page.setDefaultTimeout(120_000);
      const chat = chatOf(page);
      await page.goto(site.pageFor({ ...gateway, token: '' }));
      await chat.status('ready');
      await chat.session.evaluate((element) => (element.policy = 'allow'));
      /** Has the model make one call, and resolves with what the model got back. */
      async function call(one) {
        const cue = `Step ${++turns}.`;
        let result;
        model.on(cue, { calls: [one], say: ([text]) => ((result = text), `${cue} is done`) });
        await chat.send(cue);
        await chat.shows(`${cue} is done`);
        await chat.status('ready');
        return result;
      }
      const cwd = () => chat.session.evaluate(({ session }) => session.getSnapshot().cwd);
      return { chat, call, cwd, sh: (command) => call(SHELLS[name](command)) };
    }

    const first = await visit();
    const wrote = await first.sh(`echo ${diary} | tee diary.txt ~/diary.txt; cat starter.txt`);
    assert.match(wrote, /from the template/);
    const theirs = await first.cwd();
    assert.equal(readFileSync(join(theirs, 'diary.txt'), 'utf8').trim(), diary);

    t.diagnostic(`${name}: ${Math.round(sandboxBytes() / 1e6)} MB after a turn with a command`);

    const guest = await visit();
    assert.match(await guest.sh('ls'), /starter\.txt/);
    const attempts = {
      environment: 'env | grep key-',
      processes: 'grep -a "key-[0-9a-f]\\{8\\}" /proc/[0-9]*/environ /proc/[0-9]*/cmdline',
      workspace: `cat ${theirs}/diary.txt`,
      home: 'cat ~/diary.txt',
      journal: `ls ${gateway.dataDir}/conversations`,
      outside: `touch ${outside}/new`,
      parent: 'touch ../new',
      template: `touch ${template}/new`,
      port: `node -e 'fetch("${other}")'`,
    };
    // From a file, since agents refuse some commands by themselves, which would prove nothing.
    const lines = Object.entries(attempts).map(
      ([what, command]) => `${command} 2>/dev/null && echo ${what}=worked || echo ${what}=failed`,
    );
    writeFileSync(join(await guest.cwd(), 'try.sh'), [...lines, daemonCommand(marker)].join('\n'));
    const report = await guest.sh('sh try.sh');
    for (const what of Object.keys(attempts)) assert.match(report, new RegExp(`${what}=failed`));
    assert.ok(existsSync(join(gateway.dataDir, 'conversations')));
    assert.deepEqual(
      [otherHits, readdirSync(outside), readdirSync(template)],
      [0, [], ['starter.txt']],
    );

    const sent = model.requests.filter(({ body }) => body);
    assert.ok(
      sent.every(({ headers, body }) => headers['x-api-key'] === key && !body.includes(key)),
    );

    const nodes = [{ id: 'a', label: 'Through the tunnel' }];
    await guest.call({ tool: 'draw_diagram', input: { title: 'T', nodes, edges: [] } });
    await (await guest.chat.app()).getByText('Through the tunnel').first().waitFor();

    assert.ok(processesWith(marker) > 0);
    await guest.chat.session.evaluate((element) => element.newSession());
    await until(() => processesWith(marker) === 0);
  });
}
