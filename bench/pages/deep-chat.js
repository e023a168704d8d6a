import 'deep-chat';
import { offerPeer } from './frames.js';

const chat = document.createElement('deep-chat');
// With a font of its own named, it does not fetch one from the internet.
chat.style.cssText = 'font-family: system-ui; width: 832px; height: 700px';
chat.connect = {
  stream: true,
  handler(_, signals) {
    signals.onOpen();
    offerPeer({ write: (text) => signals.onResponse({ text }) });
  },
};
chat.onComponentRender = () => setTimeout(() => chat.submitUserMessage({ text: 'Go' }));
document.body.append(chat);
