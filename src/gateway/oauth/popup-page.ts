import { createHash } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { POPUP_MESSAGE, SIGN_IN_MS } from '../../mcp/oauth/types.js';

export interface PopupPage {
  title: string;
  text: string;
  /** `origins` are those of the pages that may use the gateway, beside its own. */
  task?:
    | { step: 'start'; url: string; cookie: string; origins: readonly string[] }
    | { step: 'hand-over'; origins: readonly string[] }
    | { step: 'close' };
}

const STYLE = `
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  body { margin: 0; height: 100dvh; display: grid; place-items: center;
    background: light-dark(#f6f6f4, #151517); }
  main { box-sizing: border-box; width: min(100% - 2rem, 24rem); padding: 1.75rem;
    border: 1px solid light-dark(#dcdcd8, #38383d); border-radius: 14px;
    background: light-dark(#fff, #1e1e21); overflow-wrap: anywhere; }
  h1 { margin: 0 0 .5rem; font-size: 1.2rem; letter-spacing: -.01em; }
  p { margin: 0; color: light-dark(#5f5f66, #a3a3ab); }
  button { width: 100%; margin-top: 1.25rem; padding: .55rem; border: 0; border-radius: 8px;
    font: inherit; font-weight: 600; cursor: pointer; background: CanvasText; color: Canvas; }
`;

// At the start, a page of an allowed origin vouches for the popup that it has opened. A page with
// Cross-Origin-Opener-Policy cannot, so then the user is asked.
const SCRIPT = `
  const main = document.querySelector('main');
  const { step, url, cookie, origins = [] } = JSON.parse(main.dataset.task);
  const type = '${POPUP_MESSAGE}';
  const allowed = [...new Set([location.origin, ...origins])];
  const channel = new BroadcastChannel(type);

  function ask(onAnswer) {
    const message = { type, query: location.search };
    channel.onmessage = onmessage = ({ origin, data }) => {
      if (allowed.includes(origin) && data?.type === type && data.answers === message.query) onAnswer();
    };
    channel.postMessage(message);
    for (const origin of allowed) opener?.postMessage(message, origin);
  }

  function go() {
    channel.onmessage = onmessage = null;
    document.cookie = cookie + '; max-age=${SIGN_IN_MS / 1000}; samesite=lax';
    location.replace(url);
  }

  if (step === 'start') {
    document.querySelector('button').onclick = go;
    ask(go);
  }
  if (step === 'hand-over') ask(() => close());
  if (step === 'close') close();
  setTimeout(() => (main.hidden = false), opener && step !== 'close' ? 3000 : 300);
`;

const hash = (text: string): string =>
  `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

const HEADERS = {
  'Content-Type': 'text/html; charset=utf-8',
  'Cache-Control': 'no-store',
  'Referrer-Policy': 'no-referrer',
  'Content-Security-Policy': `default-src 'none'; script-src ${hash(SCRIPT)}; style-src ${hash(STYLE)}; img-src data:; frame-ancestors 'none'`,
};

const escape = (text: string): string =>
  text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

export function sendPopupPage(response: ServerResponse, status: number, page: PopupPage): void {
  const { title, text, task } = page;
  response.writeHead(status, HEADERS).end(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escape(title)}</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
<main data-task="${escape(JSON.stringify(task ?? {}))}" ${task ? 'hidden' : ''}>
  <h1>${escape(title)}</h1>
  <p>${escape(text)}</p>
  ${task?.step === 'start' ? '<button>Continue</button>' : ''}
</main>
<script type="module">${SCRIPT}</script>
`);
}
