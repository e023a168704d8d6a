// What a connected composer adds around its input.
import { html, nothing } from 'lit';
import { resourceUriOf } from '../../mcp/app-metadata.js';
import { Lazy } from '../shared/lazy.js';
import { closeMenu, renderMenu } from '../shared/menu.js';
import { iconButton } from '../shared/problem.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';
import type { CommandCompletion } from './commands.js';
import type { MentionCompletion } from './mentions.js';
import { renderQueue } from './queue.js';
import { recall } from './recall.js';

const CLIP =
  'm13 7.6-4.9 4.9a3.2 3.2 0 0 1-4.6-4.6l5-5a2.1 2.1 0 0 1 3 3l-4.9 4.9a1 1 0 0 1-1.5-1.5L9.6 4.8';
const SHIELD = 'M8 1.8 3 3.7v4c0 3 2 5.3 5 6.5 3-1.2 5-3.5 5-6.5v-4zM6 8l1.5 1.5L10 6.5';

const answers = new Lazy(() => import('../acp-requests/answers.js'));
const chips = new Lazy(() => import('./chips.js'));
const commands = new Lazy(() => import('./commands.js'));
const editing = new Lazy(() => import('./editing.js'));
const mentions = new Lazy(() => import('./mentions.js'));
const entrypoints = new Lazy(() => import('./entrypoints.js'));
const replayBar = new Lazy(() => import('./replay-bar.js'));

const completions = new WeakMap<
  RenderContext,
  { commands?: CommandCompletion; mentions?: MentionCompletion }
>();

/** What completes the text that the user is typing: slash commands at its start, mentions after an `@`. */
export function completionOf(
  view: RenderContext,
  isTyped: boolean,
): CommandCompletion | MentionCompletion | undefined {
  const { draft, client } = view.state;
  const made = completions.get(view) ?? {};
  completions.set(view, made);
  const hasSource = Boolean(view.context.element.mentions ?? client?.getSnapshot().gateway?.files);
  const mentionCode = isTyped && hasSource && /[@＠]/.test(draft) && view.need(mentions);
  if (mentionCode) made.mentions ??= new mentionCode.MentionCompletion(view);
  const isCommand = isTyped && draft.startsWith('/') && view.state.commands?.length;
  const commandCode = isCommand ? view.need(commands) : undefined;
  return (
    made.mentions?.update(Boolean(mentionCode)) ??
    (commandCode && (made.commands ??= new commandCode.CommandCompletion(view)))
  );
}

/** Returns true if the key was for a completion, for ending an edit or for recalling a prompt. */
export function handleKey(view: RenderContext, event: KeyboardEvent, isTyped: boolean): boolean {
  if (completionOf(view, isTyped)?.keydown(event)) return true;
  if (event.key !== 'Escape' || !view.state.editing) return recall(view, event);
  view.conversation.edit();
  return true;
}

export function renderAbove(view: RenderContext): unknown {
  const { player } = view.state;
  return html`${renderQueue(view)}${player && view.need(replayBar)?.renderReplayBar(view, player)}`;
}

export function renderInside(view: RenderContext): unknown {
  const { files, context, editing: edit } = view.state;
  return html`${edit && view.need(editing)?.renderEditing(view, edit)}
  ${files.length > 0 || context?.length ? view.need(chips)?.renderChips(view) : nothing}`;
}

function renderAttachButton(view: RenderContext): unknown {
  const { image, audio, embeddedContext } = view.state.capabilities ?? {};
  if (!image && !audio && !embeddedContext) return nothing;
  const media = [image && 'image/*', audio && 'audio/*'].filter(Boolean).join();
  const picked = (event: Event): void => {
    const input = event.target as HTMLInputElement;
    view.conversation.attach([...(input.files ?? [])]);
    input.value = '';
    view.focusInput();
  };
  const pick = (): void => view.find('.s-files')?.click();
  return html`${iconButton(wordsOf(view)('composer.attach'), 'attach', CLIP, pick)}
    <input
      class="s-files"
      type="file"
      multiple
      hidden
      accept=${embeddedContext ? nothing : media}
      @change=${picked}
    />`;
}

function renderAnswersMenu(view: RenderContext): unknown {
  if (!view.state.answers?.length) return closeMenu(view, 'answers');
  const menu = { name: 'answers', label: wordsOf(view)('answers.title'), icon: SHIELD };
  return renderMenu(view, menu, () => view.need(answers)?.renderAnswers(view));
}

export function renderTools(view: RenderContext, options: Element | undefined): unknown {
  const hasApps = view.state.servers?.some(({ tools }) => tools.some(resourceUriOf));
  return html`${renderAttachButton(view)}${options}
  ${hasApps ? view.need(entrypoints)?.renderEntrypoints(view) : nothing} ${renderAnswersMenu(view)}`;
}
