// A stdio ACP agent with a script in place of a model. Its commands and edits are real.
import { exec } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { ndJsonStream } from '@agentclientprotocol/sdk';
import { createMockAgent } from 'acp-elements/testing';

const PACE = { chunk: 6, delayMs: 12 };
const BEFORE = '    .toLowerCase()\n';
const AFTER = `    .normalize('NFD')\n    .replace(/\\p{M}/gu, '')\n${BEFORE}`;

/** Resolves with whether the command succeeded. */
async function run(turn, command) {
  const options = { cwd: turn.cwd, signal: turn.signal };
  let passed;
  await turn.tool({ title: command, kind: 'execute', rawInput: { command } }, async () => {
    const output = await new Promise((resolve) => {
      exec(command, options, (error, stdout, stderr) => {
        passed = !error;
        resolve(stdout + stderr);
      });
    });
    const text = `\`\`\`\n${output.trim().slice(0, 4000) || '(no output)'}\n\`\`\``;
    return { content: [{ type: 'content', content: { type: 'text', text } }] };
  });
  return passed;
}

async function fix(turn) {
  if (await run(turn, 'node check.js')) return turn.say('Every check passes already.', PACE);
  await turn.say('Accented letters are dropped. They should lose only their accents.', PACE);
  const path = join(turn.cwd, 'slug.js');
  const oldText = await readFile(path, 'utf8');
  const newText = oldText.replace(BEFORE, AFTER);
  await turn.tool({ title: 'Edit slug.js', kind: 'edit', locations: [{ path }] }, async () => {
    await writeFile(path, newText);
    return { content: [{ type: 'diff', path, oldText, newText }] };
  });
  const passed = await run(turn, 'node check.js');
  await turn.say(passed ? 'Every check passes now.' : 'That was not enough.', PACE);
}

async function answer(turn) {
  const [, command] = /^\$\s*(.+)/s.exec(turn.text) ?? [];
  if (command) {
    const passed = await run(turn, command);
    return turn.say(passed ? 'The command succeeded.' : 'The command failed.', PACE);
  }
  if (/fix|check|test/i.test(turn.text)) return fix(turn);
  return turn.say(
    'I follow a script. Ask me to **fix the failing check**, or start a line with `$` to run a command in your sandbox, such as `$ ls -l`.',
    PACE,
  );
}

const agent = createMockAgent({ title: 'Slug helper', onPrompt: answer });
const stream = ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin));
await agent.connect(stream).closed;
process.exit();
