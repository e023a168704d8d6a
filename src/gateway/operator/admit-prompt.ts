import type { ContentBlock } from '@agentclientprotocol/sdk';
import { messageOf, ProblemError } from '../../transport/problem.js';
import type { User } from '../core.js';
import type { OperatorServices } from './events.js';
import { hookTimedOut, promptLimit, promptRefused, storageLimit } from './problems.js';
import { takeFromWindow } from './window.js';

const HOUR = 3_600_000;

/** How many more bytes a user may store. */
export async function bytesLeft({ store }: OperatorServices, user: User): Promise<number> {
  const limit = user.limits.maxBytesPerUser;
  return limit ? limit - (await store.bytesOf(user.id)) : Infinity;
}

/**
 * Every prompt passes here before it is stored or sent, whatever its route. Rejects with the
 * reason to refuse it, or resolves with the bytes that its turn may still store.
 */
export async function admitPrompt(
  services: OperatorServices,
  user: User,
  sessionId: string,
  prompt: ContentBlock[],
): Promise<number> {
  const { settings, store, events } = services;
  const { maxBytesPerUser, promptsPerHour } = user.limits;
  try {
    let left = await bytesLeft(services, user);
    if (maxBytesPerUser && (left -= Buffer.byteLength(JSON.stringify(prompt))) <= 0) {
      throw storageLimit(maxBytesPerUser);
    }
    // Before `onPrompt`, so that the limit also bounds what moderation costs.
    if (promptsPerHour) {
      const counters = store.documents('limits', user.id);
      const retryAt = await takeFromWindow(counters, 'prompts', promptsPerHour, HOUR);
      if (retryAt) throw promptLimit(promptsPerHour, retryAt);
    }
    if (user.guest) await services.guests?.allowances.countPrompt();
    await askOperator(services, user, sessionId, prompt);
    return left;
  } catch (error) {
    if (error instanceof ProblemError) {
      settings.log.info({ user: user.id, sessionId, code: error.problem.code }, 'prompt refused');
      events.emit('refused', user, error.problem);
    }
    throw error;
  }
}

async function askOperator(
  { settings: { onPrompt, limits } }: OperatorServices,
  user: User,
  sessionId: string,
  prompt: ContentBlock[],
): Promise<void> {
  if (!onPrompt) return;
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(hookTimedOut(limits.startMs)), limits.startMs).unref();
  });
  try {
    await Promise.race([onPrompt({ user: user.identity, sessionId, prompt }), late]);
  } catch (error) {
    throw error instanceof ProblemError ? error : promptRefused(messageOf(error));
  } finally {
    clearTimeout(timer);
  }
}
