import type { ContentBlock } from '@agentclientprotocol/sdk';

const TITLE_LENGTH = 80;

/** The start of a prompt's text on one line, as the title of a conversation that has none. */
export function titleOfPrompt(prompt: readonly ContentBlock[]): string | undefined {
  const text = prompt.find((block) => block.type === 'text')?.text ?? '';
  const words = String(text)
    .trim()
    .slice(0, 4 * TITLE_LENGTH)
    .replace(/\s+/g, ' ');
  return [...words].slice(0, TITLE_LENGTH).join('') || undefined;
}
