// Loads one chat from afar, sends a prompt as soon as it has a composer, and notes when things show.
import { LAST_WORDS } from '../lab/texts.js';
import { connectAgent } from './agent-socket.js';
import { frame } from './frames.js';

const { library, site, gateway, token } = Object.fromEntries(new URLSearchParams(location.search));
const PROMPT = { script: 'greet' };

const CHATS = {
  async element() {
    const chat = document.body.appendChild(document.createElement('acp-session'));
    chat.setAttribute('src', `${gateway}/acp`);
    chat.setAttribute('token', token);
    await import(`${gateway}/acp-elements/acp-elements.js`);
    return { chat, composer: 'textarea', send: () => chat.prompt(JSON.stringify(PROMPT)) };
  },

  async 'deep-chat'() {
    await import(`${site}/deep-chat-library.js`);
    const { prompt } = connectAgent(gateway, token);
    const chat = document.createElement('deep-chat');
    chat.style.cssText = 'font-family: system-ui; width: 832px; height: 700px';
    const handler = (_, signals) => {
      signals.onOpen();
      void prompt(PROMPT, (text) => signals.onResponse({ text }));
    };
    chat.connect = { stream: true, handler };
    document.body.append(chat);
    return { chat, composer: '#text-input', send: () => chat.submitUserMessage({ text: 'Hello' }) };
  },
};

window.bench = {
  async start() {
    const start = performance.now();
    const painted = async (check) => {
      while (!check()) await frame();
      await frame();
      return performance.now() - start;
    };
    const { chat, composer, send } = await CHATS[library]();
    const composerMs = await painted(() => chat.shadowRoot?.querySelector(composer));
    void send();
    const wordMs = await painted(() => chat.shadowRoot.textContent.includes(LAST_WORDS));
    return { composerMs, wordMs };
  },
};
