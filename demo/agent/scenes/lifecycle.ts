// Scenes about the conversation itself: notices, compaction, and the ways that a turn ends.
import type { StopReason } from '@agentclientprotocol/sdk';
import { randomUUID } from 'node:crypto';
import { writeSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { Scene, Turn } from '../turn.js';

const STOPS: StopReason[] = ['max_tokens', 'max_turn_requests', 'refusal'];

const NOTICES = [
  { severity: 'info', title: 'A notice', description: 'It stands apart from what the agent says.' },
  { severity: 'warning', title: 'A warning', description: 'Such as a rate limit that is near.' },
  { severity: 'error', title: 'An error', description: 'Such as a hook that failed.' },
];

async function notices(turn: Turn): Promise<void> {
  if (!turn.setting.capabilities.session?.notices) return turn.say('This client shows no notices.');
  for (const notice of NOTICES) {
    await turn.update({ sessionUpdate: 'notice', ...notice });
    await turn.pause(400);
  }
}

async function compact(turn: Turn): Promise<void> {
  if (turn.setting.capabilities.session?.compaction) {
    const about = { sessionUpdate: 'compaction_update', compactionId: randomUUID() } as const;
    const text = `A scripted summary, in place of ${turn.session.history.length} updates.`;
    await turn.update({ ...about, status: 'in_progress' });
    await turn.pause(1500);
    await turn.update({ ...about, status: 'completed', summary: [{ type: 'text', text }] });
  }
  turn.session.tokens.used = 2000;
  await turn.say('The context is compacted. My token counts and costs are made up.');
}

async function stop(turn: Turn, input: string): Promise<StopReason> {
  if (input === 'error') throw new Error('The script failed, as you asked.');
  await turn.say('This turn ends before its');
  return STOPS.find((reason) => reason === input) ?? 'max_tokens';
}

/** Taking time is its purpose, so it does so even when the other pauses are off. */
async function count(turn: Turn, input: string): Promise<void> {
  const last = Number.parseInt(input) || 600;
  for (let number = 1; number <= last; number++) {
    await turn.say({ type: 'text', text: `${number} ` });
    await setTimeout(100, null, { signal: turn.signal });
  }
}

async function crash(turn: Turn): Promise<void> {
  await turn.say('I will exit now. You can restart me, and the conversation goes on.');
  writeSync(process.stderr.fd, 'The demo agent crashed on purpose.\n');
  process.exit(1);
}

export const lifecycleScenes: Scene[] = [
  { name: 'notices', description: 'A notice of each severity', play: notices },
  { name: 'compact', description: 'Compact the context', play: compact },
  {
    name: 'stop',
    description: 'End a turn early',
    hint: [...STOPS, 'error'].join(' | '),
    play: stop,
  },
  {
    name: 'count',
    description: 'Count slowly, so that you can stop me, queue a prompt or reload the page',
    hint: 'how far',
    play: count,
  },
  { name: 'crash', description: 'Exit in the middle of a turn', play: crash },
];
