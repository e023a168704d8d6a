// The templates of a plain chat. Every other entry is drawn by ./cards, which loads when one comes.
import { html, nothing, render, type TemplateResult } from 'lit';
import type { AppCall } from '../../apps/types.js';
import type { Entry, MessageEntry, TurnEndEntry } from '../../session/state.js';
import { icon } from '../shared/icon.js';
import { iconButton } from '../shared/problem.js';
import { wordProblem } from '../shared/strings.js';
import { markdownOf } from './actions.js';
import type { EntryContext } from './context.js';
import { copyButton } from './drawing/copy.js';
import { draw } from './drawing/draw.js';
import { icons } from './icons.js';
import { markdown } from './markdown/markdown.js';
import type { TranscriptStringKey, Words } from './strings.js';

const STOPS = new Map<string, TranscriptStringKey>([
  ['max_tokens', 'transcript.max-tokens'],
  ['max_turn_requests', 'transcript.max-turn-requests'],
  ['refusal', 'transcript.refusal'],
]);
export function blocks(
  content: MessageEntry['content'],
  isStreaming: boolean,
  { t, cards, drawCode }: EntryContext,
): unknown[] {
  return content.map((block, index) =>
    block.type === 'text'
      ? markdown(block.text, t, isStreaming && index === content.length - 1, drawCode)
      : cards()?.renderBlock(block, t),
  );
}

/** A prompt is shown as it was typed, not as Markdown. */
function prompt(
  { id, content, origin, context = [] }: MessageEntry,
  { t, cards, editPrompt }: EntryContext,
): TemplateResult {
  return html`<div class="t-prompt" part="message user-message">
    ${
      origin
        ? html`<div class="t-from" part="origin">
            ${icon(icons.app)}${t('transcript.from-app', origin as { app: string })}
          </div>`
        : html`<span class="s-unseen">${t('transcript.you')}</span>`
    }
    <div class="t-bubble t-stack" part="bubble">
      ${content.map((block) =>
        block.type === 'text'
          ? html`<p class="t-plain" dir="auto">${block.text}</p>`
          : cards()?.renderBlock(block, t),
      )}
    </div>
    ${editPrompt && !origin ? iconButton(t('transcript.edit'), 'edit', icons.pencil, () => editPrompt(id)) : nothing}
    ${context.map((label) => html`<div class="t-from" part="origin">${t('transcript.context', { label })}</div>`)}
  </div>`;
}

function reply(entry: MessageEntry, context: EntryContext): TemplateResult {
  const { content, streaming, between } = entry;
  const { t, nameOf, actions } = context;
  const source = (): string => markdownOf(content);
  return html`<div class="t-reply" part="message agent-message">
    ${
      between
        ? html`<div class="t-from" part="origin">
            ${t('transcript.between', { from: nameOf(between.from), to: nameOf(between.to) })}
          </div>`
        : html`<span class="s-unseen">${t('transcript.agent')}</span>`
    }
    <div class="t-stack">${blocks(content, streaming, context)}</div>
    ${streaming ? nothing : html`<div class="t-actions" part="actions" ?data-shown=${!actions.isEmpty}>${draw([content, t], () => [copyButton(t, 'transcript.copy-message', source)])}${actions.render(entry)}</div>`}
  </div>`;
}

export const stopText = (reason: string, t: Words): string =>
  t(STOPS.get(reason) ?? 'transcript.other-stop', { reason });

export function callout(
  part: string,
  severity: string,
  title: string,
  more: unknown,
): TemplateResult {
  const path = severity === 'warning' || severity === 'error' ? icons.warning : icons.info;
  return html`<div class="t-callout" part=${part} data-severity=${severity}>
    ${icon(path)}
    <div>
      <p class="t-plain" dir="auto">${title}</p>
      ${more}
    </div>
  </div>`;
}

export const aside = (text: string | undefined): unknown =>
  text ? html`<p class="t-plain t-quiet" dir="auto">${text}</p>` : nothing;

/** Stands where an App was, of which nothing is stored. */
export function missingApp({ tool }: AppCall, t: Words): HTMLElement {
  const holder = document.createElement('div');
  const title = t('transcript.app-missing', { app: tool.title ?? tool.name });
  render(callout('notice', 'info', title, aside(t('transcript.app-missing-remedy'))), holder);
  return holder;
}

const remark = (text: string): TemplateResult =>
  html`<div class="t-from" part="turn-end">${icon(icons.stopped)}${text}</div>`;

function turnEnd(
  entry: TurnEndEntry,
  { t, strings, isEchoed, isUnanswered }: EntryContext,
): unknown {
  const reason = entry.stopReason;
  if (entry.problem) {
    const problem = wordProblem(entry.problem, strings);
    if (isEchoed) return remark(t('transcript.stopped'));
    const detail = problem.detail
      ? html`<details class="t-aside" open>
          <summary>${t('transcript.details')}</summary>
          <pre dir="ltr" tabindex="0">${problem.detail}</pre>
        </details>`
      : nothing;
    return callout('turn-end', 'error', problem.message, [aside(problem.remedy), detail]);
  }
  if (!reason || reason === 'end_turn')
    return isUnanswered ? remark(t('transcript.no-reply')) : nothing;
  if (reason === 'cancelled') return remark(t('transcript.stopped'));
  return callout('turn-end', 'warning', stopText(reason, t), nothing);
}

export function renderEntry(entry: Entry, context: EntryContext): unknown {
  switch (entry.type) {
    case 'message':
      if (entry.role === 'thought') return context.cards()?.thought(entry, context);
      return entry.role === 'user' ? prompt(entry, context) : reply(entry, context);
    case 'tool':
      return context.cards()?.toolCard(entry, context);
    case 'notice':
      return callout('notice', entry.severity, entry.title, aside(entry.description));
    case 'compaction':
      return context.cards()?.compaction(entry, context);
    case 'subagent':
      return context.cards()?.subagent(entry, context);
    case 'turn-end':
      return turnEnd(entry, context);
  }
}
