import type { ContentOptions } from '../transcript/content.js';
import type { View } from './view.js';

/** For content that is shown outside the transcript. */
export function contentOptionsOf({ link, state }: View): ContentOptions {
  const session = state.session?.getSnapshot();
  return { strings: () => link.element.strings, terminals: session?.terminals, cwd: session?.cwd };
}
