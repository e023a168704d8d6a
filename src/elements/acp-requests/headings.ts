import type { PermissionRequest } from '../../session/state.js';
import type { Elicitation } from '../../session/types.js';
import type { RenderContext } from '../shared/view.js';
import { agentNameOf, wordsOf } from '../shared/words.js';

export const permissionHeading = (
  view: RenderContext,
  { source, server = '' }: PermissionRequest,
): string => wordsOf(view)(`permission.${source}`, { agent: agentNameOf(view), server });

export const elicitationHeading = (view: RenderContext, { server }: Elicitation): string =>
  wordsOf(view)('elicitation.from', { asker: server ?? agentNameOf(view) });
