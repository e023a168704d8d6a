import type { AppCall } from './types.js';

/** The agent has only named the tool. The App starts unseen, and goes without trace if no call follows. */
export const isOnlyAnnounced = ({ status, arguments: input }: AppCall): boolean =>
  status === 'streaming' && Object.keys(input).length === 0;
