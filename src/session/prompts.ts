// What goes into a `session/prompt`, and what may not.
import { META } from '../transport/extensions.js';
import { ProblemError } from '../transport/problem.js';
import type { ContentBlock, PromptContext } from './state.js';
import type { Capability, ClientState } from './types.js';

const NEEDS: Partial<Record<ContentBlock['type'], Capability>> = {
  image: 'image',
  audio: 'audio',
  resource: 'embeddedContext',
};
/** Room for the JSON-RPC envelope around a prompt. */
const ENVELOPE_BYTES = 1024;

export function toBlocks(content: string | readonly ContentBlock[]): readonly ContentBlock[] {
  if (typeof content === 'string' && content.trim()) return [{ type: 'text', text: content }];
  if (Array.isArray(content) && content.length > 0) return content;
  throw new ProblemError({
    code: 'empty-prompt',
    message: 'The prompt is empty.',
    remedy: 'Give some text, or a list of content blocks.',
  });
}

/** Marks a block as App context, which the transcript shows by its label alone. */
export const asContext = (block: ContentBlock, label: string): ContentBlock => ({
  ...block,
  _meta: { [META]: { context: label } },
});

/** Context goes last, because agents look for a slash command at the start. */
export function withContext(
  blocks: readonly ContentBlock[],
  context: readonly PromptContext[],
): ContentBlock[] {
  const added = context.flatMap(({ label, content }) => {
    const text = `\n\nContext from the App ${JSON.stringify(label)}, not written by the user:\n`;
    return [{ type: 'text', text } as const, ...content].map((block) => asContext(block, label));
  });
  return [...blocks, ...added];
}

/** Refuses here what would fail in the agent, or make the gateway close the socket. */
export function checkPrompt(blocks: readonly ContentBlock[], client: ClientState): void {
  for (const { type } of blocks) {
    const needed = NEEDS[type];
    if (!needed || client.capabilities[needed]) continue;
    throw new ProblemError({
      code: 'unsupported-content',
      message: `This agent does not accept ${type} content in a prompt.`,
      remedy: 'Remove the attachment, or choose another agent.',
    });
  }
  checkSize('The prompt', blocks, client);
}

export function checkSize(what: string, params: unknown, { gateway }: ClientState): void {
  if (!gateway) return;
  const bytes = new TextEncoder().encode(JSON.stringify(params)).length + ENVELOPE_BYTES;
  if (bytes <= gateway.maxMessageBytes) return;
  throw new ProblemError({
    code: 'message-too-large',
    message: `${what} has ${bytes} bytes, and the gateway’s limit for one message is ${gateway.maxMessageBytes}.`,
    remedy: 'Send less at once, or raise the limit in the gateway’s config.',
  });
}
