// The page at `/`. It is the same for everyone: the token stays in the browser.
import { ENCODED_BEARER } from '../../transport/extensions.js';

const STYLE = `
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif;
    --back: light-dark(#f6f6f4, #151517); --card: light-dark(#fff, #1e1e21);
    --line: light-dark(#dcdcd8, #38383d); --soft: light-dark(#5f5f66, #a3a3ab); }
  * { box-sizing: border-box; }
  [hidden] { display: none !important; }
  body { margin: 0; height: 100dvh; display: grid; place-items: center; background: var(--back); }
  main { width: min(100%, 60rem); height: 100dvh; padding: clamp(0px, 4vw - 1rem, 1.5rem); }
  acp-session { height: 100%; max-height: none; }
  form { width: min(100% - 2rem, 24rem); padding: 1.75rem; display: grid; gap: .5rem;
    background: var(--card); border: 1px solid var(--line); border-radius: 14px; }
  h1 { margin: 0; font-size: 1.2rem; letter-spacing: -.01em; }
  p { margin: 0 0 .75rem; color: var(--soft); }
  label { font-weight: 600; font-size: .875rem; }
  input, button { font: inherit; width: 100%; padding: .55rem .75rem; border-radius: 8px; }
  input { border: 1px solid var(--soft); background: none; }
  button { margin-top: .5rem; border: 0; font-weight: 600; cursor: pointer;
    background: CanvasText; color: Canvas; }
  [role=alert] { margin: 0; font-size: .875rem; color: light-dark(#b3261e, #ff9d94); }
  [role=alert]:empty { display: none; }
`;

const SCRIPT = `
  const KEY = 'acp-elements:token:' + location.pathname;
  const form = document.querySelector('form');
  const main = document.querySelector('main');
  const stored = (act) => { try { return act(sessionStorage); } catch { return null; } };

  async function enter(token) {
    const encode = () => '${ENCODED_BEARER} ' + encodeURIComponent(token);
    const headers = token ? { Authorization: /^[ -~]*$/.test(token) ? 'Bearer ' + token : encode() } : {};
    const response = await fetch('acp', { headers }).catch(() => undefined);
    const { error } = (await response?.json().catch(() => undefined)) ?? {};
    if (response?.status !== 426) {
      const asked = !token && response?.status === 401;
      const cause = error ? error.message + ' ' + error.remedy : 'The gateway did not answer.';
      form.querySelector('[role=alert]').textContent = asked ? '' : cause;
      form.hidden = false;
      return form.token.select();
    }
    stored((storage) => storage.setItem(KEY, token ?? ''));
    const session = document.createElement('acp-session');
    session.setAttribute('src', 'acp');
    if (token) session.token = token;
    main.replaceChildren(session);
    form.hidden = true;
    main.hidden = false;
  }

  function start() {
    const url = new URL(location.href);
    const linked = new URLSearchParams(url.hash.slice(1)).get('token') ?? url.searchParams.get('token');
    if (linked) history.replaceState(null, '', url.pathname);
    enter(linked ?? stored((storage) => storage.getItem(KEY)));
  }

  form.addEventListener('submit', (event) => {
    event.preventDefault();
    enter(form.token.value.trim());
  });
  addEventListener('hashchange', start);
  start();
`;

export const READY_PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>acp-elements</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
<script type="module" src="acp-elements/acp-elements.js"></script>
<script type="module">${SCRIPT}</script>
<form method="post" aria-labelledby="title" hidden>
  <h1 id="title">The gateway is ready</h1>
  <p>Enter the token that it printed when it started.</p>
  <label for="token">Token</label>
  <input id="token" name="token" type="password" autocomplete="off" required>
  <p role="alert"></p>
  <button>Connect</button>
</form>
<main hidden></main>
`;

export const READY_PAGE_HEADERS = {
  'Content-Type': 'text/html; charset=utf-8',
  'Cache-Control': 'no-cache',
  // Apps inherit this policy, so it says no more than who may frame the page.
  'Content-Security-Policy': "frame-ancestors 'self'",
  'Referrer-Policy': 'same-origin',
};
