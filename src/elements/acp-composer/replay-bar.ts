import { html, nothing } from 'lit';
import type { Player } from '../../replay/player.js';
import { button, iconButton } from '../shared/problem.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';

export { replayStyles as styles } from './replay-styles.js';

const PLAY = 'M5 3v10l8-5z';
const PAUSE = 'M5.5 3.5v9m5-9v9';
const STEP = 'M4 3.5v9L10 8zm8.5 0v9';
const AGAIN = 'M2.8 8.5a5.2 5.2 0 1 0 1.4-4.1L2.5 6m0-3.2V6h3.2';

export function renderReplayBar(view: RenderContext, player: Player): unknown {
  const { conversation } = view;
  const { element } = view.context;
  const t = wordsOf(view);
  const { status, position, length } = player.getSnapshot();
  const playing = status === 'playing';
  const restart = (): void => void conversation.replayAgain().catch(() => undefined);
  const toggle = (): void =>
    status === 'ended' ? restart() : playing ? player.pause() : player.play();
  const live = async (): Promise<void> => {
    conversation.replayAgain(true).catch(() => undefined);
    await view.host.updateComplete;
    view.focusInput();
  };
  return html`<div class="s-replay" part="replay" role="group" aria-label=${t('replay.label')}>
    ${iconButton(t(playing ? 'replay.pause' : 'replay.play'), 'replay-control', playing ? PAUSE : PLAY, toggle)}
    ${iconButton(t('replay.step'), 'replay-control', STEP, () => player.step(), { repeat: true })}
    ${iconButton(t('replay.restart'), 'replay-control', AGAIN, restart)}
    <progress
      class="s-grow"
      aria-label=${t('replay.label')}
      max=${length || 1}
      value=${position}
    ></progress>
    ${element.src || element.client ? button(view.t('action.live'), 'live', live) : nothing}
  </div>`;
}
