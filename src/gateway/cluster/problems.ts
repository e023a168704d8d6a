import { problem } from '../http/problems.js';
import type { ProblemError } from '../../transport/problem.js';

export const ownerUnreachable = (): ProblemError =>
  problem(
    'owner-unreachable',
    'Another gateway runs this conversation, and this one cannot reach it.',
    'Try again. If it goes on, check that each gateway’s "advertise" is its own address.',
  );

export const peerRefused = (): ProblemError =>
  problem(
    'peer-refused',
    'This request is not signed for this gateway by another on its database.',
    'Check that each gateway’s "advertise" is its own address, and that their clocks agree.',
  );

/** Sent only between gateways. The receiver then acquires the lease itself. */
export const conversationMoved = (): ProblemError =>
  problem('conversation-moved', 'The conversation is no longer running here.', 'Load it again.');
