// The instructions and the mode with which a conversation starts.
import { createHash } from 'node:crypto';
import type { ContentBlock, NewSessionResponse } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import { optionOf } from '../../session/choices.js';
import {
  instructionsBlock,
  takesInstructions,
  toSystemPrompt,
} from '../../session/instructions.js';
import type { Params } from '../../transport/json-rpc.js';
import type { Setup } from '../acp/guards.js';
import type { User } from '../core.js';
import type { Metadata } from '../store/types.js';

type SystemPrompt = Setup['systemPrompt'];
type Instructed = Pick<Metadata, 'instructions' | 'instructed'>;

/** The text of a client's `systemPrompt`, which is kept with its conversation. */
export function textOf(systemPrompt: SystemPrompt): string | undefined {
  return systemPrompt?.content.map(({ text }) => text).join('\n\n') || undefined;
}

/** Agents forget a `systemPrompt` with their process, and a page sends it only for a new conversation. */
export function withStoredInstructions(setup: Setup, { instructions }: Instructed): Setup {
  if (setup.systemPrompt || !instructions) return setup;
  return { ...setup, systemPrompt: toSystemPrompt(instructions) };
}

export function systemPromptFor(user: User, ofPage: SystemPrompt): SystemPrompt {
  const text = instructionsFor(user, textOf(ofPage));
  return text ? { ...toSystemPrompt(text), ...(ofPage && { mode: ofPage.mode }) } : undefined;
}

/** The operator's instructions, then the page's. */
function instructionsFor(user: User, ofPage: string | undefined): string {
  return [user.instructions, ofPage].filter((text) => text?.trim()).join('\n\n');
}

/** For an agent that takes no `systemPrompt`: what must go with this prompt, if it has not had it. */
export function pendingInstructions(
  user: User,
  metadata: Instructed,
  prompt: readonly ContentBlock[],
): { block: ContentBlock; instructed: string } | undefined {
  const text = instructionsFor(user, metadata.instructions);
  if (!text || !takesInstructions(prompt)) return undefined;
  const instructed = createHash('sha256').update(text).digest('base64url');
  return instructed === metadata.instructed
    ? undefined
    : { block: instructionsBlock(text), instructed };
}

/** Puts a new session into `mode`, and returns the agent's answer as it would now be. */
export async function startInMode(
  mode: string | undefined,
  answer: Params,
  agent: { timed(method: string, params: object): Promise<Params> },
  log: Logger,
): Promise<Params> {
  if (mode === undefined) return answer;
  const { sessionId, modes, configOptions } = answer as NewSessionResponse;
  const option = optionOf(configOptions, 'mode');
  const listed = modes?.availableModes.some(({ id }) => id === mode);
  const changed =
    modes && listed ? { ...answer, modes: { ...modes, currentModeId: mode } } : answer;
  if (option?.available.some(({ id }) => id === mode)) {
    const params = { sessionId, configId: option.id, value: mode };
    const result = await agent.timed('session/set_config_option', params);
    return { ...changed, configOptions: result.configOptions ?? configOptions };
  }
  if (listed) await agent.timed('session/set_mode', { sessionId, modeId: mode });
  else {
    const offered = (option?.available ?? modes?.availableModes)?.map(({ id }) => id) ?? [];
    log.warn({ mode, offered }, 'the agent has no such mode, and starts in its own');
  }
  return changed;
}
