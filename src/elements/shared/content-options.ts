import type { ContentOptions } from '../transcript/content.js';
import type { RenderContext } from './view.js';

/** For content that is shown outside the transcript. */
export function contentOptionsOf({ context, state }: RenderContext): ContentOptions {
  const session = state.session?.getSnapshot();
  return {
    strings: () => context.element.strings,
    terminals: session?.terminals,
    cwd: session?.cwd,
  };
}
