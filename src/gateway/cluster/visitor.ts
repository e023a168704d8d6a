import { WATCH } from '../../transport/extensions.js';
import type { OpenConversation } from '../acp/conversation.js';
import type { Page, PageHandlers } from '../acp/page.js';
import { SERVICE_RESTART } from '../acp/socket.js';

const CHECK_MS = 250;

/**
 * The owner's end of a visit. A visitor has no process here, so once its conversation has lost its
 * own the socket closes, and the page loads the conversation into the process that it does have.
 */
export function serveVisitor(
  local: PageHandlers,
  page: () => Page<OpenConversation>,
): PageHandlers {
  const stranded = (): OpenConversation | undefined =>
    [...page().held.values()].find(({ process }) => !process);
  const timer = setInterval(() => {
    const conversation = stranded();
    if (conversation && !conversation.pending()) page().close(SERVICE_RESTART);
  }, CHECK_MS).unref();
  return {
    ...local,
    request(incoming) {
      if (stranded()) return page().close(SERVICE_RESTART);
      // The page's own gateway sends it the list of active conversations.
      if (incoming.method === WATCH) return void (page().reportsReading = true);
      return local.request(incoming);
    },
    left() {
      clearInterval(timer);
      local.left();
    },
  };
}
