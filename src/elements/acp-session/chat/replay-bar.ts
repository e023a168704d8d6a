import { html, nothing } from 'lit';
import type { Player } from '../../../replay/player.js';
import { button, iconButton } from '../problem.js';
import type { Chat } from './chat.js';

export { replayStyles as styles } from './styles/replay.js';

const PLAY = 'M5 3v10l8-5z';
const PAUSE = 'M5.5 3.5v9m5-9v9';
const STEP = 'M4 3.5v9L10 8zm8.5 0v9';
const AGAIN = 'M2.8 8.5a5.2 5.2 0 1 0 1.4-4.1L2.5 6m0-3.2V6h3.2';

export function renderReplayBar(chat: Chat, player: Player): unknown {
  const { t, shell, element } = chat;
  const { status, position, length } = player.getSnapshot();
  const playing = status === 'playing';
  const restart = (): void => void shell.restart();
  const toggle = (): void =>
    status === 'ended' ? restart() : playing ? player.pause() : player.play();
  const live = async (): Promise<void> => {
    await shell.restart({ live: true }).catch(() => undefined);
    await element.updateComplete;
    element.focus();
  };
  return html`<div class="s-replay" part="replay" role="group" aria-label=${t('replay.label')}>
    ${iconButton(t(playing ? 'replay.pause' : 'replay.play'), 'replay-control', playing ? PAUSE : PLAY, toggle)}
    ${iconButton(t('replay.step'), 'replay-control', STEP, () => player.step())}
    ${iconButton(t('replay.restart'), 'replay-control', AGAIN, restart)}
    <progress
      class="s-grow"
      aria-label=${t('replay.label')}
      max=${length || 1}
      value=${position}
    ></progress>
    ${element.src || element.client ? button(shell.t('action.live'), 'live', live) : nothing}
  </div>`;
}
