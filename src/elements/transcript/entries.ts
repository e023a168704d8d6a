// The template of each kind of entry.
import { html, nothing, type TemplateResult } from 'lit';
import type {
  CompactionEntry,
  Entry,
  MessageEntry,
  SubagentEntry,
  TurnEndEntry,
} from '../../session/state.js';
import { icon } from '../shared/icon.js';
import { wordProblem, type StringOverrides } from '../shared/strings.js';
import { fold, renderBlock, type ContentContext } from './content.js';
import { copyButton } from './drawing/copy.js';
import { draw } from './drawing/draw.js';
import { icons } from './icons.js';
import type { TranscriptStringKey, Words } from './strings.js';
import { statusMark, toolCard } from './tool-card.js';

export interface EntryContext extends ContentContext {
  readonly strings: StringOverrides | undefined;
  /** The element that holds a subagent's own rows. */
  readonly nested?: Element;
  /** A subagent's title, or the agent's name for any other session. */
  nameOf(sessionId: string | undefined): string;
  cancelSubagent(sessionId: string): void;
}

const STOPS = new Map<string, TranscriptStringKey>([
  ['max_tokens', 'transcript.max-tokens'],
  ['max_turn_requests', 'transcript.max-turn-requests'],
  ['refusal', 'transcript.refusal'],
]);
const COMPACTIONS = new Map<string, TranscriptStringKey>([
  ['in_progress', 'transcript.compacting'],
  ['failed', 'transcript.compaction-failed'],
  ['cancelled', 'transcript.compaction-cancelled'],
]);

const blocks = (content: MessageEntry['content'], isStreaming: boolean, t: Words): unknown[] =>
  content.map((block, index) => renderBlock(block, t, isStreaming && index === content.length - 1));

/** A prompt is shown as it was typed, not as Markdown. */
function prompt({ content, origin, context = [] }: MessageEntry, t: Words): TemplateResult {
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
          : renderBlock(block, t),
      )}
    </div>
    ${context.map((label) => html`<div class="t-from" part="origin">${t('transcript.context', { label })}</div>`)}
  </div>`;
}

function message(entry: MessageEntry, { t, nameOf }: EntryContext): TemplateResult {
  const { role, content, streaming, between } = entry;
  if (role === 'user') return prompt(entry, t);
  const body = blocks(content, streaming, t);
  if (role === 'thought') {
    const title = t(streaming ? 'transcript.thinking' : 'transcript.thought');
    const summary = html`${icon(icons.think)}<span class="t-title" ?data-busy=${streaming}
        >${title}</span
      >`;
    return fold('thought', summary, html`<div class="t-quiet t-stack">${body}</div>`);
  }
  const source = (): string =>
    content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n\n');
  return html`<div class="t-reply" part="message agent-message">
    ${
      between
        ? html`<div class="t-from" part="origin">
            ${t('transcript.between', { from: nameOf(between.from), to: nameOf(between.to) })}
          </div>`
        : html`<span class="s-unseen">${t('transcript.agent')}</span>`
    }
    <div class="t-stack">${body}</div>
    ${streaming ? nothing : draw([content, t], () => [copyButton(t, 'transcript.copy-message', source)])}
  </div>`;
}

function callout(part: string, severity: string, title: string, more: unknown): TemplateResult {
  const path = severity === 'warning' || severity === 'error' ? icons.warning : icons.info;
  return html`<div class="t-callout" part=${part} data-severity=${severity}>
    ${icon(path)}
    <div>
      <p class="t-plain" dir="auto">${title}</p>
      ${more}
    </div>
  </div>`;
}

const aside = (text: string | undefined): unknown =>
  text ? html`<p class="t-plain t-quiet" dir="auto">${text}</p>` : nothing;

function turnEnd(entry: TurnEndEntry, { t, strings }: EntryContext): unknown {
  const reason = entry.stopReason;
  if (entry.problem) {
    const problem = wordProblem(entry.problem, strings);
    const detail = problem.detail
      ? html`<details class="t-aside">
          <summary>${t('transcript.details')}</summary>
          <pre dir="ltr" tabindex="0">${problem.detail}</pre>
        </details>`
      : nothing;
    return callout('turn-end', 'error', problem.message, [aside(problem.remedy), detail]);
  }
  if (!reason || reason === 'end_turn') return nothing;
  if (reason === 'cancelled') {
    return html`<div class="t-from" part="turn-end">
      ${icon(icons.stopped)}${t('transcript.stopped')}
    </div>`;
  }
  return callout(
    'turn-end',
    'warning',
    t(STOPS.get(reason) ?? 'transcript.other-stop', { reason }),
    nothing,
  );
}

function compaction({ status, summary, error }: CompactionEntry, t: Words): TemplateResult {
  const isBusy = status === 'in_progress';
  return html`<details
    class="t-fold t-compaction"
    part="compaction"
    ?data-bare=${summary.length === 0 && !error}
    ?open=${Boolean(error)}
  >
    <summary>
      <span class="t-title" ?data-busy=${isBusy}
        >${t(COMPACTIONS.get(status) ?? 'transcript.compacted')}</span
      >
      <span class="t-chevron">${icon(icons.chevron)}</span>
    </summary>
    <div class="t-quiet t-stack">${aside(error)}${blocks(summary, isBusy, t)}</div>
  </details>`;
}

function subagent(
  entry: SubagentEntry,
  { t, nested, cancelSubagent }: EntryContext,
): TemplateResult {
  const { status, sessionId, title = t('transcript.subagent') } = entry;
  const mark = status === 'running' ? 'in_progress' : status === 'idle' ? 'completed' : status;
  return html`<div class="t-subagent" part="subagent">
    <details class="t-fold" open>
      <summary>
        ${icon(icons.subagent)}<span class="t-title" dir="auto">${title}</span>
        <span class="t-chevron">${icon(icons.chevron)}</span>${statusMark(mark, t)}
      </summary>
      <div class="t-body">${aside(entry.description)}${nested}</div>
    </details>
    ${
      entry.cancelable && status !== 'idle'
        ? html`<button
            type="button"
            class="t-chip"
            part="subagent-stop"
            aria-label=${t('transcript.stop-subagent', { title })}
            @click=${() => cancelSubagent(sessionId)}
          >
            ${t('transcript.stop')}
          </button>`
        : nothing
    }
  </div>`;
}

export function renderEntry(entry: Entry, context: EntryContext): unknown {
  switch (entry.type) {
    case 'message':
      return message(entry, context);
    case 'tool':
      return toolCard(entry, context);
    case 'notice':
      return callout('notice', entry.severity, entry.title, aside(entry.description));
    case 'compaction':
      return compaction(entry, context.t);
    case 'subagent':
      return subagent(entry, context);
    case 'turn-end':
      return turnEnd(entry, context);
  }
}
