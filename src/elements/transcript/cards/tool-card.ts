import { html, nothing, type TemplateResult } from 'lit';
import { guard } from 'lit/directives/guard.js';
import type { ToolCall } from '../../../session/state.js';
import { describeError } from '../../../transport/error-cause.js';
import { icon } from '../../shared/icon.js';
import { toolTitle } from '../../shared/names.js';
import { code, shortPath, toolContent } from '../content.js';
import type { EntryContext } from '../context.js';
import { aside } from '../entries.js';
import { icons } from './icons.js';
import { terminalPanel } from './panels.js';
import type { TranscriptStringKey, Words } from '../strings.js';

const STATUSES = new Map<string | undefined, [path: string, word: TranscriptStringKey]>([
  ['pending', [icons.clock, 'transcript.pending']],
  ['in_progress', [icons.spinner, 'transcript.in-progress']],
  ['completed', [icons.check, 'transcript.completed']],
  ['failed', [icons.cross, 'transcript.failed']],
  ['cancelled', [icons.stopped, 'transcript.cancelled']],
  ['requires_action', [icons.clock, 'transcript.needs-action']],
]);

/** The usual states are only a mark. Those that need attention are also said in words. */
export function statusMark(status: string | undefined, t: Words): unknown {
  const [path, key] = STATUSES.get(status) ?? [];
  if (!path || !key) return nothing;
  const isSaid = status === 'failed' || status === 'cancelled' || status === 'requires_action';
  return html`<span class="t-status" part="status" data-status=${status!} title=${t(key)}
    ><span class=${isSaid ? '' : 's-unseen'}>${t(key)}</span>${icon(path)}</span
  >`;
}

const isEmpty = (value: unknown): boolean =>
  value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);

function raw(value: unknown, key: TranscriptStringKey, t: Words): unknown {
  return guard([value, t], () => {
    if (isEmpty(value)) return nothing;
    if (typeof value === 'string' && key === 'transcript.output' && value.includes('\x1b['))
      return terminalPanel({ output: value }, t);
    if (typeof value === 'string') return code(value, t(key), '', t);
    return code(JSON.stringify(value, null, 2), t(key), 'json', t);
  });
}

/** The error in a failed call's raw output, unless the card already says it. */
function hiddenCause({ content, output }: ToolCall): string | undefined {
  const texts = content.map((item) =>
    item.type === 'content' && item.content.type === 'text' ? item.content.text : '',
  );
  const cause = content.length > 0 || typeof output === 'object' ? describeError(output) : '';
  return texts.some((text) => text.includes(cause)) ? undefined : cause;
}

/** One line that unfolds. It starts unfolded where there is something to see: a diff, a terminal, media or an error. */
export function toolCard(call: ToolCall, context: EntryContext): TemplateResult {
  const { t, cwd } = context;
  const { content, status, kind = 'other' } = call;
  const title = call.title || call.name || t('transcript.tool');
  const places = call.locations.map(({ path, line }) => ({
    path,
    line,
    name: shortPath(path, cwd) + (line == null ? '' : `:${line}`),
  }));
  const file = call.locations[0]?.path.split(/[\\/]/).at(-1);
  const isVisual = content.some(
    (item) => item.type !== 'content' || /image|audio/.test(item.content.type),
  );
  const output = content.length > 0 ? undefined : call.output;
  const cause = status === 'failed' ? hiddenCause(call) : undefined;
  const isBare = content.length + places.length === 0 && isEmpty(call.input) && isEmpty(output);
  const startsOpen = isVisual || (status === 'failed' && (content.length > 0 || !isEmpty(output)));

  const input = raw(call.input, 'transcript.input', t);
  const unsaid = places.filter(
    ({ name }) =>
      !content.some((item) => item.type === 'diff' && shortPath(item.path, cwd) === name),
  );
  return html`<details
    class="t-fold t-tool"
    part="tool-call"
    data-status=${status ?? nothing}
    ?data-bare=${isBare}
    ?open=${startsOpen && !context.isEchoed}
  >
    <summary part="tool-title">
      ${icon(Object.hasOwn(icons, kind) ? icons[kind] : icons.other)}
      <span class="t-title" dir="auto" title=${title}>${toolTitle(title)}</span>
      ${file && !title.includes(file) ? html`<bdi class="t-place">${places[0]!.name}</bdi>` : nothing}
      <span class="t-chevron"></span>${statusMark(status, t)}
    </summary>
    <div class="t-body t-stack">
      ${
        unsaid.length > 0
          ? html`<div class="t-chips">
              ${unsaid.map(({ path, line, name }) => html`<button class="t-chip t-path" part="location" data-path=${path} data-line=${line ?? nothing}><bdi>${name}</bdi></button>`)}
            </div>`
          : nothing
      }
      ${aside(cause)} ${startsOpen ? nothing : input}
      ${content.map((item) => toolContent(item, context, call))}
      ${raw(output, 'transcript.output', t)}
      ${
        startsOpen && !isEmpty(call.input)
          ? html`<details class="t-aside">
              <summary>${t('transcript.input')}</summary>
              ${input}
            </details>`
          : nothing
      }
    </div>
  </details>`;
}
