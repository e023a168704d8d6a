import type { PermissionRequest } from '../../session/state.js';
import type { Elicitation } from '../../session/types.js';
import type { View } from '../shared/view.js';
import { agentNameOf, wordsOf } from '../shared/words.js';

export const permissionHeading = (view: View, { source, server = '' }: PermissionRequest): string =>
  wordsOf(view)(`permission.${source}`, { agent: agentNameOf(view), server });

export const elicitationHeading = (view: View, { server }: Elicitation): string =>
  wordsOf(view)('elicitation.from', { asker: server ?? agentNameOf(view) });
