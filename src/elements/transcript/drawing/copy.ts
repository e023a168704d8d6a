import type { TranscriptStringKey, Words } from '../strings.js';
import { tag, type Tag } from './nodes.js';

const FEEDBACK_MS = 1800;

/** A page on plain HTTP has no `navigator.clipboard`, only the older command. */
async function writeClipboard(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener('copy', fill, true);
  const isCopied = document.execCommand('copy');
  removeEventListener('copy', fill, true);
  if (!isCopied) throw new Error('The browser refused to copy.');
}

async function copy(button: HTMLElement, text: string, t: Words): Promise<void> {
  const status = button.nextElementSibling!;
  try {
    await writeClipboard(text);
    status.textContent = t('transcript.copied');
  } catch {
    status.textContent = t('transcript.copy-failed');
  }
  setTimeout(() => (status.textContent = ''), FEEDBACK_MS);
}

/** A button that copies what `text` gives at the time, and says how that went. */
export function copyButton(
  t: Words,
  key: TranscriptStringKey,
  text: (button: HTMLElement) => string,
): Tag {
  const label = t(key);
  const attributes = { type: 'button', part: 'copy', title: label, 'aria-label': label };
  return tag('span', { class: 't-copy' }, [
    {
      ...tag('button', attributes),
      click({ currentTarget }) {
        const button = currentTarget as HTMLElement;
        void copy(button, text(button), t);
      },
    },
    // Its text belongs to `copy`, also while the block around it streams.
    { ...tag('span', { 'aria-live': 'polite' }), fill() {} },
  ]);
}
