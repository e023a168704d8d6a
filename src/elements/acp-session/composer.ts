import { html, nothing, type TemplateResult } from 'lit';
import { icon } from '../shared/icon.js';
import type { Shell } from './shell.js';

const ARROW = 'M8 13V3M3.5 7.5 8 3l4.5 4.5';
const SQUARE = 'M4.5 4.5h7v7h-7z';
/** Safari reports the Enter that ends a composition after it has ended, but with this code. */
const IME_KEY = 229;

/** Files can come before the agent has said what it accepts. */
export function takeFiles(shell: Shell, event: Event, data: DataTransfer | null): void {
  const files = [...(data?.files ?? [])];
  if (files.length === 0 || shell.replaying) return;
  event.preventDefault();
  shell.load().then(
    (chat) => chat.attach(files),
    () => undefined,
  );
}

export function renderComposer(shell: Shell): TemplateResult {
  const { t, draft, chat, element } = shell;
  const read = (): void => {
    draft.text = shell.input?.value ?? '';
    draft.typed = true;
  };
  const submit = (): void => {
    read();
    shell.outbox.submit();
    shell.input?.focus();
  };
  const keydown = (event: KeyboardEvent): void => {
    if (event.isComposing || event.keyCode === IME_KEY) return;
    if (chat?.commands?.keydown(event)) return event.preventDefault();
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    submit();
  };
  // An office program puts a picture of the copied text beside the text.
  const paste = (event: ClipboardEvent): void => {
    const data = event.clipboardData;
    const rich = data?.types.includes('text/html') && data.getData('text/plain');
    if (!rich) takeFiles(shell, event, data);
  };
  const running = chat?.state?.status === 'running';
  const empty = draft.content.length === 0;
  const option = chat?.commands?.activeId;
  return html`<div class="s-composer" part="composer" ?hidden=${shell.replaying}>
    ${chat?.render('attachments')}
    <div class="s-field" data-text=${draft.text}>
      <textarea
        class="s-input"
        part="input"
        rows="1"
        dir=${draft.text ? 'auto' : nothing}
        enterkeyhint="send"
        aria-label=${t('composer.label')}
        aria-autocomplete=${option ? 'list' : nothing}
        aria-controls=${option ? 's-commands' : nothing}
        aria-activedescendant=${option ?? nothing}
        placeholder=${element.placeholder ?? t('composer.placeholder')}
        .defaultValue=${shell.input?.defaultValue ?? draft.text}
        @input=${read}
        @keydown=${keydown}
        @paste=${paste}
      ></textarea>
    </div>
    <div class="s-toolbar" part="toolbar">
      ${chat?.render('toolbar') ?? html`<span class="s-grow"></span>`}
      ${
        running
          ? html`<button
              class="s-button s-round s-stop"
              part="stop"
              aria-label=${t('composer.stop')}
              title=${t('composer.stop')}
              @click=${() => chat?.stop()}
            >
              ${icon(SQUARE)}
            </button>`
          : nothing
      }
      <button
        class="s-button s-round s-primary"
        part="send"
        aria-label=${t('composer.send')}
        title=${t('composer.send')}
        ?disabled=${empty}
        ?hidden=${running && empty}
        @click=${submit}
      >
        ${icon(ARROW)}
      </button>
    </div>
  </div>`;
}
