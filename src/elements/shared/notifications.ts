// The browser's notifications, for a user who has asked for them in the history.
import type { ActiveConversation } from '../../transport/extensions.js';
import { messageOf, ProblemError, type Problem } from '../../transport/problem.js';
import { chatStrings } from './chat-strings.js';
import type { ConversationContext } from './conversation.js';
import { translator } from './strings.js';

const KEY = 'acp-elements:notifications';
const ON = '{"version":1}';
/** Another tab may be about to say that it has shown the turn's end, or a queued prompt to start. */
const CONFIRM_MS = 1000;
const BLOCKED: Problem = {
  code: 'notifications-blocked',
  message: 'The browser does not let this site show notifications.',
  remedy: 'Allow them in the browser’s settings for this site, or turn them off in the history.',
};

/** For a page that may not, or cannot, store the choice. */
let chosen: boolean | undefined;

function storageOf({ element }: ConversationContext): Storage | undefined {
  return Reflect.get(element, 'persist') === 'off' ? undefined : localStorage;
}

export function wantsNotifications(context: ConversationContext): boolean {
  try {
    return (
      Notification.permission === 'granted' && (chosen ?? storageOf(context)?.getItem(KEY) === ON)
    );
  } catch {
    return false;
  }
}

/** Call it from a click: browsers ask for the permission only then. */
export async function setNotifying(context: ConversationContext, isOn: boolean): Promise<void> {
  if (isOn && (await Notification.requestPermission()) !== 'granted') {
    throw new ProblemError(BLOCKED);
  }
  chosen = isOn;
  try {
    if (isOn) storageOf(context)?.setItem(KEY, ON);
    else storageOf(context)?.removeItem(KEY);
  } catch {
    // The choice then lasts as long as the page.
  }
}

/** Notifies, while the tab is hidden, when a conversation comes to need the user or finishes. */
export function followActivity(context: ConversationContext): void {
  const { conversation, element } = context;
  const t = translator(chatStrings, () => element.strings);
  const shown = new Set<Notification>();
  let { activity: before, user } = conversation.getSnapshot();
  const statusIn = (list: typeof before, { id, agent }: ActiveConversation): string | undefined =>
    list.find((one) => one.id === id && one.agent === agent)?.status;

  const notify = (
    { id, agent, title }: ActiveConversation,
    what: 'needs-user' | 'unread',
  ): void => {
    if (!document.hidden || !element.isConnected || !wantsNotifications(context)) return;
    const options = { body: t(`notification.${what}`), tag: `acp-elements ${id} ${what}` };
    let notification: Notification;
    try {
      notification = new Notification(title || t('history.untitled'), options);
    } catch (error) {
      // Chrome on Android has the class, and shows notifications only from a service worker.
      return conversation.report({ problem: { ...BLOCKED, detail: messageOf(error) } });
    }
    shown.add(notification);
    notification.onclose = () => shown.delete(notification);
    notification.onclick = () => {
      notification.close();
      window.focus();
      if (element.getAttribute('layout') === 'floating') element.setAttribute('open', '');
      void conversation.attempt(() => conversation.open(id, { keepRunning: true, agent }));
    };
  };

  conversation.subscribe((state) => {
    if (state.user !== user) for (const notification of shown) notification.close();
    const [earlier, now] = [before, state.activity];
    ({ activity: before, user } = state);
    if (now === earlier) return;
    for (const one of now) {
      if (one.status === 'needs-user' && statusIn(earlier, one) !== one.status)
        notify(one, one.status);
    }
    for (const one of earlier) {
      if (one.status === 'unread' || statusIn(now, one)?.match(/running|needs/)) continue;
      setTimeout(() => {
        const { activity, session, status } = conversation.getSnapshot();
        const hasEnded = session?.id === one.id && status === 'ready';
        if (user === state.user && (hasEnded || statusIn(activity, one) === 'unread')) {
          notify(one, 'unread');
        }
      }, CONFIRM_MS);
    }
  });
}
