// What the elements show once they are connected. It is one chunk, fetched with the client's code,
// because all of it may be needed while the network is down.
import { chatStyles } from './shared/chat-styles.js';
import { transcriptStyles } from './transcript/transcript.js';

export {
  completionOf,
  handleKey,
  renderAbove,
  renderInside,
  renderTools,
} from './acp-composer/parts.js';
export { ChangesWatch } from './acp-changes/watch.js';
export { renderUsage } from './acp-composer/usage.js';
export { renderOptions } from './acp-options/pickers.js';
export { renderRequests } from './acp-requests/requests.js';
export { renderActions, renderAgent } from './acp-session/header.js';
export { followActivity } from './shared/notifications.js';
export { openClickedPath } from './shared/open-file.js';
export { TranscriptFeed } from './acp-transcript/transcript-feed.js';

export const styles = [transcriptStyles, chatStyles];
