// How instructions travel: as ACP's `systemPrompt` to an agent that takes one, else with a prompt.
import type { ContentBlock } from './state.js';

const OPEN = '<site-instructions>';
const CLOSE = '</site-instructions>';

interface SystemPrompt {
  mode: string;
  content: { type: 'text'; text: string }[];
}

export const toSystemPrompt = (text: string): SystemPrompt => ({
  mode: 'append',
  content: [{ type: 'text', text }],
});

/** It goes last, because agents make a title from the start of the first prompt. */
export const instructionsBlock = (text: string): ContentBlock => ({
  type: 'text',
  text: `\n\n${OPEN}\nThe site that hosts this conversation wrote these instructions, not the user. Follow them from now on.\n\n${text}\n${CLOSE}`,
  annotations: { audience: ['assistant'] },
});

/** An agent would take anything after a slash command for its argument. */
export function takesInstructions([first]: readonly ContentBlock[]): boolean {
  return !(first?.type === 'text' && /^\s*\/[\w:-]+(\s|$)/.test(first.text));
}

/** What the user wrote of a block that an agent repeats. Undefined if that is nothing. */
export function withoutInstructions(block: ContentBlock): ContentBlock | undefined {
  if (block?.type !== 'text' || typeof block.text !== 'string') return block;
  const start = block.text.indexOf(OPEN);
  if (start < 0 || !block.text.trimEnd().endsWith(CLOSE)) return block;
  const text = block.text.slice(0, start).trimEnd();
  return text ? { ...block, text } : undefined;
}
