// Chooses the scene for a prompt: by slash command, else by a word in it, else the help.
import type { AvailableCommand, ContentBlock, StopReason } from '@agentclientprotocol/sdk';
import { literal, type Scene, type Turn } from '../turn.js';
import { askingScenes } from './asking.js';
import { boardScenes } from './board.js';
import { contentScenes } from './content.js';
import { lifecycleScenes } from './lifecycle.js';
import { mcpScenes } from './mcp.js';
import { travelScenes } from './travel.js';
import { workScenes } from './work.js';

const CONTEXT_WINDOW = 200_000;
const DOLLARS_PER_TOKEN = 0.000015;

const help: Scene = {
  name: 'help',
  description: 'List everything that I can show',
  cue: /\b(help|what (else )?can you)\b/i,
  play(turn) {
    const rows = scenes.map(({ name, description }) => `| \`/${name}\` | ${description} |`);
    return turn.say(
      'I am a script, not a model. Each command shows a part of the elements, and you can attach ' +
        `a file to any message.\n\n| Command | What it does |\n| --- | --- |\n${rows.join('\n')}\n`,
    );
  },
};

const scenes: Scene[] = [
  ...boardScenes,
  ...mcpScenes,
  ...contentScenes,
  ...travelScenes,
  ...workScenes,
  ...askingScenes,
  ...lifecycleScenes,
  help,
];

export const commands: AvailableCommand[] = scenes.map(({ name, description, hint }) => ({
  name,
  description,
  input: hint ? { hint } : undefined,
}));

function describeAttachment(block: ContentBlock): string[] {
  const size = (base64: string): string => `${Buffer.byteLength(base64, 'base64')} bytes`;
  if (block.type === 'text') return [];
  if (block.type === 'resource_link') return [`a link to ${block.name}`];
  if (block.type !== 'resource') return [`${block.mimeType}, ${size(block.data)}`];
  const { resource } = block;
  const extent = 'text' in resource ? `${resource.text.length} characters` : size(resource.blob);
  return [`${resource.uri}, ${extent}`];
}

function improvise(turn: Turn, words: string): Promise<void> {
  const attachments = turn.setting.prompt.flatMap(describeAttachment);
  if (attachments.length > 0) {
    const list = attachments.map((attachment) => `- ${literal(attachment)}`).join('\n');
    return turn.say(`I received:\n\n${list}\n\nA real agent would read it; I am a script.`);
  }
  return turn.say(
    `You said: “${literal(words.slice(0, 200))}”\n\n` +
      'I am a script with no model behind me, and I have no lines for that. Try one of these:\n\n' +
      '- **Draw an order pipeline**, then edit it and press **Build this**\n' +
      '- `/draw Camera -> Detector -> Alerts` for a diagram of your own\n' +
      '- `/help` for everything else that I can show\n\n' +
      'For real answers, put an agent such as OpenCode on your PATH and start the demo again.',
  );
}

export async function play(turn: Turn): Promise<StopReason> {
  const { session, sessionId, setting } = turn;
  const words = setting.prompt.find((block) => block.type === 'text')?.text.trim() ?? '';
  const [, name, input = words] = /^\/(\S+)\s*(.*)$/s.exec(words) ?? [];
  const scene = scenes.find((s) => (name ? s.name === name : s.cue?.test(words)));
  const start = session.history.length;

  for (const content of setting.prompt) {
    session.record({ sessionId, update: { sessionUpdate: 'user_message_chunk', content } });
  }
  if (start === 0 && words) {
    await turn.update({ sessionUpdate: 'session_info_update', title: words.slice(0, 60) });
  }
  const stopReason = await (scene ? scene.play(turn, input) : improvise(turn, words));

  const { tokens } = session;
  const added = (session.history.length - start) * 40;
  tokens.used = Math.min(CONTEXT_WINDOW, tokens.used + added);
  tokens.spent += added;
  await turn.update({
    sessionUpdate: 'usage_update',
    used: tokens.used,
    size: CONTEXT_WINDOW,
    cost: { amount: tokens.spent * DOLLARS_PER_TOKEN, currency: 'USD' },
  });
  return stopReason ?? 'end_turn';
}
