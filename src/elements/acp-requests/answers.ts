// "Always" answers: the scope that a permission card states, and the list of remembered ones.
import { css, html, nothing, type CSSResult } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import { onceFor, scopeOf } from '../../session/remembered.js';
import type { AnswerScope, PermissionRequest, RememberedAnswer } from '../../session/state.js';
import { CROSS, iconButton } from '../shared/problem.js';
import { translator, type Translate } from '../shared/strings.js';
import type { RenderContext } from '../shared/view.js';
import { agentNameOf } from '../shared/words.js';
import { shortPath } from '../transcript/content.js';
import { answerStrings, type AnswerStringKey } from './answer-strings.js';

export const styles: CSSResult = css`
  .s-answer {
    display: flex;
    align-items: start;
    gap: 6px;
    padding-block: 5px;
    padding-inline-start: 9px;
    overflow-wrap: anywhere;
  }
  .s-answer .s-code {
    max-height: 6em;
    margin-top: 3px;
    padding: 4px 7px;
    background: var(--_hover);
  }
`;

const answerWordsOf = ({ context }: RenderContext): Translate<AnswerStringKey> =>
  translator(answerStrings, () => context.element.strings);

const keyOf = ({ covers, kind }: AnswerScope): 'reads' | 'edits' | 'command' | 'call' =>
  covers === 'files' ? (kind === 'read' ? 'reads' : 'edits') : covers;

/** Relative to the conversation's folder where they are inside it, as in a tool card. */
const pathsOf = (view: RenderContext, { paths }: AnswerScope): string[] =>
  paths.map((path) => shortPath(path, view.state.session?.getSnapshot().cwd));

/** What the "always" buttons of a request would do, if it has any. */
export function describeAlways(
  view: RenderContext,
  request: PermissionRequest,
): string | undefined {
  const t = answerWordsOf(view);
  const always = request.options.filter(({ kind }) => kind.endsWith('always'));
  if (always.length === 0 || request.kind === 'switch_mode') return undefined;
  const scope = scopeOf(request);
  const isOurs = always.map((option) => Boolean(onceFor(request, option)));
  return [
    isOurs.includes(true) &&
      t(`always.${keyOf(scope)}`, { paths: pathsOf(view, scope).join(', ') }),
    isOurs.includes(false) && t('always.agent', { agent: agentNameOf(view) }),
  ]
    .filter(Boolean)
    .join(' ');
}

function subjectOf(view: RenderContext, { scope, title }: RememberedAnswer): string {
  const { command } = Object(scope.input) as { command?: unknown };
  if (scope.covers === 'files') return pathsOf(view, scope).join('\n');
  if (scope.covers === 'command') return [command].flat().join(' ');
  return scope.input === undefined ? title : `${title}\n${JSON.stringify(scope.input)}`;
}

export function renderAnswers(view: RenderContext): unknown {
  const t = answerWordsOf(view);
  const { answers = [] } = view.state;
  const row = (answer: RememberedAnswer): unknown => {
    const forget = (): void => {
      if (answers.length > 1) view.find('[part=answers]')?.focus();
      else view.focusInput();
      view.conversation.forgetAnswer(answer.id);
    };
    const what = t(`answers.${keyOf(answer.scope)}`);
    return html`<div
      class="s-answer"
      part="answer"
      role="listitem"
      data-decision=${answer.decision}
    >
      <div class="s-grow">
        ${t(`answers.${answer.decision}`, { what })}
        <pre class="s-code" dir="ltr" tabindex="0">${subjectOf(view, answer)}</pre>
      </div>
      ${iconButton(t('answers.forget', { title: answer.title }), 'forget-answer', CROSS, forget)}
    </div>`;
  };
  return answers.length > 0
    ? html`<div role="list">${repeat(answers, ({ id }) => id, row)}</div>`
    : nothing;
}
