// Scenes of a coding agent at work: tool cards, edits, a terminal, a plan and subagents.
import type { ToolCall } from '@agentclientprotocol/sdk';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { textContent, Turn, type Scene } from '../turn.js';

const RETRY = `export async function retry(task) {
  const attempts = 3;
  for (let attempt = 1; ; attempt++) {
    try {
      return await task();
    } catch (error) {
      if (attempt === attempts) throw error;
    }
  }
}
`;

const TEST_RUN = [
  '\x1b[1mRunning 3 tests\x1b[0m \x1b[2m(scripted output)\x1b[0m\n\n',
  '  \x1b[32m✓\x1b[0m accepts an order \x1b[2m4 ms\x1b[0m\n',
  '  \x1b[32m✓\x1b[0m bills it once \x1b[2m11 ms\x1b[0m\n',
  '  \x1b[31m✗ ships it abroad\x1b[0m\n    expected \x1b[32m"NO"\x1b[0m, got \x1b[31mfalse\x1b[0m\n\n',
  '\x1b[1;32m2 passed\x1b[0m, \x1b[1;31m1 failed\x1b[0m\n',
];

/** Writes a real file in the session's folder, as far as the mode and the user allow. */
export async function editFile(
  turn: Turn,
  name: string,
  change: (before: string | undefined) => string,
): Promise<boolean> {
  const { cwd, mode } = turn.session;
  if (mode === 'plan') {
    await turn.say(`\n\nIn **Plan only** mode I stop before writing \`${name}\`.`);
    return false;
  }
  const path = join(cwd, name);
  const oldText = existsSync(path) ? await readFile(path, 'utf8') : undefined;
  const newText = change(oldText);
  if (newText === oldText) {
    await turn.say(`\n\n\`${name}\` needs no change.\n\n`);
    return true;
  }
  const call = await turn.startTool({
    title: `Write ${name}`,
    name: 'write_file',
    kind: 'edit',
    locations: [{ path }],
    content: [{ type: 'diff', path, oldText, newText }],
  });
  if (mode === 'ask' && !(await turn.permit(call))) {
    await turn.say(`Understood: I have not written \`${name}\`.`);
    return false;
  }
  await writeFile(path, newText);
  await turn.changeTool(call, { status: 'completed' });
  return true;
}

async function diff(turn: Turn): Promise<void> {
  if (!existsSync(join(turn.session.cwd, 'retry.js'))) {
    if (!(await editFile(turn, 'retry.js', () => RETRY))) return;
  }
  const raise = (before = RETRY): string =>
    before.replace(/(?<=attempts = )\d+/, (count) => String(Number(count) + 1));
  if (await editFile(turn, 'retry.js', raise)) await turn.say('`retry` now tries once more.');
}

async function act(
  turn: Turn,
  fields: Omit<ToolCall, 'toolCallId'>,
  output: string,
  status: 'completed' | 'failed' = 'completed',
): Promise<void> {
  const call = await turn.startTool({ ...fields, status: 'in_progress' });
  await turn.pause(700);
  await turn.changeTool(call, { status, content: textContent(output) });
}

async function cards(turn: Turn): Promise<void> {
  const path = join(turn.session.cwd, 'retry.js');
  await act(
    turn,
    { title: 'Search for “attempts”', kind: 'search', rawInput: { pattern: 'attempts' } },
    'retry.js:2\nretry.js:7',
  );
  await act(
    turn,
    { title: 'Read retry.js', kind: 'read', rawInput: { path }, locations: [{ path, line: 2 }] },
    `\`\`\`js\n${RETRY}\`\`\``,
  );
  await act(
    turn,
    { title: 'Fetch the changelog', kind: 'fetch', rawInput: { url: 'https://example.com/' } },
    'This script does not use the network.',
    'failed',
  );
  await turn.say('Those three calls were staged. Open a card for its input and output.');
}

async function terminal(turn: Turn): Promise<void> {
  const terminal_id = randomUUID();
  const call = await turn.startTool({
    title: 'npm test',
    name: 'run_command',
    kind: 'execute',
    rawInput: { command: 'npm test' },
  });
  if (!(await turn.permit(call))) return turn.say('Understood: I have not run the tests.');
  if (turn.setting.capabilities._meta?.terminal_output) {
    const content = [{ type: 'terminal', terminalId: terminal_id } as const];
    await turn.changeTool(call, { status: 'in_progress', content });
    for (const data of TEST_RUN) {
      await turn.changeTool(call, { _meta: { terminal_output: { terminal_id, data } } });
      await turn.pause(450);
    }
    const _meta = { terminal_exit: { terminal_id, exit_code: 1 } };
    await turn.changeTool(call, { status: 'completed', _meta });
  } else {
    await turn.changeTool(call, { status: 'completed', content: textContent(TEST_RUN.join('')) });
  }
  await turn.say('One test fails. The output is scripted: no command was run.');
}

async function plan(turn: Turn): Promise<void> {
  const steps = ['Reproduce the fault', 'Find its cause', 'Mend it', 'Add a test'];
  for (let done = 0; done <= steps.length; done++) {
    await turn.plan(steps, done);
    await turn.pause(900);
  }
  await turn.say('The plan is updated in place as each step ends.');
}

async function delegate(turn: Turn, title: string, file: string, report: string): Promise<void> {
  const sessionId = randomUUID();
  const stop = new AbortController();
  const helper = new Turn(turn.setting, sessionId, AbortSignal.any([turn.signal, stop.signal]));
  const about = { sessionUpdate: 'subagent_update', sessionId } as const;
  turn.setting.running.set(sessionId, stop);
  await turn.update({ ...about, title, capabilities: { cancel: {} }, state: { state: 'running' } });
  try {
    await helper.think(`The answer should be in ${file}.`);
    await act(helper, { title: `Read ${file}`, kind: 'read' }, 'A staged call.');
    await helper.pause(1500);
    await helper.say(report);
  } catch (error) {
    if (!stop.signal.aborted) throw error;
  } finally {
    turn.setting.running.delete(sessionId);
  }
  const stopReason = stop.signal.aborted ? 'cancelled' : 'end_turn';
  await turn.update({ ...about, state: { state: 'idle', stopReason } });
}

async function subagents(turn: Turn): Promise<void> {
  if (!turn.setting.capabilities.subagents) return turn.say('This client does not show subagents.');
  await turn.say('I will split this between two subagents. You can stop either one.');
  await Promise.all([
    delegate(turn, 'Review billing', 'billing.js', 'A retry can charge twice.'),
    delegate(turn, 'Review shipping', 'shipping.js', 'Country codes are read as booleans.'),
  ]);
  await turn.say('Both subagents have ended.');
}

export const workScenes: Scene[] = [
  { name: 'cards', description: 'Tool calls that search, read and fail', play: cards },
  { name: 'diff', description: 'Edit a file, with your permission', cue: /\bdiff\b/i, play: diff },
  {
    name: 'terminal',
    description: 'A command with coloured output',
    cue: /\b(terminal|run the tests)\b/i,
    play: terminal,
  },
  { name: 'plan', description: 'A plan that advances', cue: /\bplan\b/i, play: plan },
  { name: 'subagents', description: 'Two subagents at once', cue: /subagent/i, play: subagents },
];
