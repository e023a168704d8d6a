// All that a plain chat does not need, as one lazy module.
import { html, nothing, type TemplateResult } from 'lit';
import type { CompactionEntry, MessageEntry, SubagentEntry } from '../../../session/state.js';
import { icon } from '../../shared/icon.js';
import { fold } from '../content.js';
import type { EntryContext } from '../context.js';
import { aside, blocks, callout, stopText } from '../entries.js';
import type { TranscriptStringKey } from '../strings.js';
import { icons } from './icons.js';
import { statusMark } from './tool-card.js';

export { extendStyles, renderBlock } from '../content.js';
export { AppPlaces } from './app-places.js';
export { toolCard } from './tool-card.js';

const COMPACTIONS = new Map<string, TranscriptStringKey>([
  ['in_progress', 'transcript.compacting'],
  ['failed', 'transcript.compaction-failed'],
  ['cancelled', 'transcript.compaction-cancelled'],
]);

export function thought(
  { content, streaming }: MessageEntry,
  context: EntryContext,
): TemplateResult {
  const title = context.t(streaming ? 'transcript.thinking' : 'transcript.thought');
  const summary = html`${icon(icons.think)}<span class="t-title" ?data-busy=${streaming}
      >${title}</span
    >`;
  return fold(
    'thought',
    summary,
    html`<div class="t-quiet t-stack">${blocks(content, streaming, context)}</div>`,
  );
}

export function compaction(
  { status, summary, error }: CompactionEntry,
  context: EntryContext,
): TemplateResult {
  const { t } = context;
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
      <span class="t-chevron"></span>
    </summary>
    <div class="t-quiet t-stack">${aside(error)}${blocks(summary, isBusy, context)}</div>
  </details>`;
}

function markOf({ status, stopReason = 'end_turn' }: SubagentEntry): string | undefined {
  if (status !== 'idle') return status === 'running' ? 'in_progress' : status;
  if (stopReason === 'end_turn') return 'completed';
  return stopReason === 'cancelled' ? stopReason : 'failed';
}

export function subagent(
  entry: SubagentEntry,
  { t, nested, cancelSubagent }: EntryContext,
): TemplateResult {
  const { status, sessionId, title = t('transcript.subagent') } = entry;
  const mark = markOf(entry);
  const { stopReason = 'error', error } = entry;
  const reason =
    error ?? (stopReason === 'error' ? t('transcript.no-reason') : stopText(stopReason, t));
  return html`<div class="t-subagent" part="subagent">
    <details class="t-fold" open>
      <summary>
        ${icon(icons.subagent)}<span class="t-title" dir="auto">${title}</span>
        <span class="t-chevron"></span>${statusMark(mark, t)}
      </summary>
      <div class="t-body">${aside(entry.description)}${nested}</div>
    </details>
    ${mark === 'failed' ? callout('subagent-error', 'error', reason, nothing) : nothing}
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
