import { html, nothing } from 'lit';
import type { Notice } from '../../conversation/types.js';
import type { Problem } from '../../transport/problem.js';
import type { ChatStringKey } from '../shared/chat-strings.js';
import { localeOf } from '../shared/locale.js';
import { button, renderProblem } from '../shared/problem.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';

const MINUTE = 60_000;
const RETRY_WORDS: Record<string, ChatStringKey | undefined> = {
  'taken-over': 'action.takeBack',
  'agent-exited': 'action.restart',
  'guest-expired': 'action.startOver',
};

/** Replaces the remedy with the clock time of `retryAt`, because "in 12 minutes" would go stale. */
function withRetryTime(view: RenderContext, problem: Problem): Problem {
  const at = Date.parse(problem.retryAt ?? '');
  if (!at) return problem;
  const soon = at - Date.now() < 2 * MINUTE;
  const time = new Date(Math.ceil(at / (soon ? 1000 : MINUTE)) * (soon ? 1000 : MINUTE));
  const shown = time.toLocaleTimeString(localeOf(view.host), {
    timeStyle: soon ? 'medium' : 'short',
  });
  return { ...problem, remedy: wordsOf(view)('limit.retryAt', { time: shown }) };
}

function renderRecoveryButtons(view: RenderContext, { code }: Problem): unknown {
  const { conversation, state } = view;
  const t = wordsOf(view);
  const status = state.client?.getSnapshot().status;
  if (status === 'closed') return undefined;
  const words = RETRY_WORDS[code];
  const retry = (): void => {
    conversation.retry();
    view.focusInput();
  };
  const start = (): unknown => conversation.attempt(() => conversation.open());
  return [
    code === 'conversation-deleted'
      ? nothing
      : button(words ? t(words) : view.t('action.retry'), 'retry', retry),
    status === 'ready' ? button(t('session.new'), 'new', start) : nothing,
    state.agentChosen && !state.session
      ? button(t('action.defaultAgent'), 'default-agent', () => conversation.chooseAgent(''))
      : nothing,
  ];
}

function renderNotice(view: RenderContext, notice: Notice): unknown {
  const { conversation, t } = view;
  const { problem, severity, server } = notice;
  return renderProblem(withRetryTime(view, problem), view, {
    mild: severity === 'warning',
    actions: server && button(t('action.retry'), 'retry', () => conversation.retry(server)),
    dismiss() {
      conversation.dismiss(notice);
      view.focusInput();
    },
  });
}

export function renderProblems(view: RenderContext): unknown {
  const { status, problem, notices, placeInLine: place } = view.state;
  const t = wordsOf(view);
  const waiting = (part: string, text: string): unknown =>
    html`<div class="s-note s-muted" part=${part} role="status">
      <span class="s-spinner"></span>${text}
    </div>`;
  if (place) return waiting('waiting', t('session.inLine', { place }));
  if (status === 'reconnecting') return waiting('reconnecting', t('session.reconnecting'));
  if (problem)
    return renderProblem(withRetryTime(view, problem), view, {
      actions: renderRecoveryButtons(view, problem),
    });
  return notices.map((notice) => renderNotice(view, notice));
}
