import { LAST_WORDS } from '../lab/texts.js';
import { frame } from './frames.js';

const { gateway, token } = Object.fromEntries(new URLSearchParams(location.search));
const longTasks = [];
new PerformanceObserver((list) =>
  longTasks.push(...list.getEntries().map(({ duration }) => duration)),
).observe({ type: 'longtask' });
await import(`${gateway}/acp-elements/acp-elements.js`);

let element;
const removed = [];
const find = (selector) => element.shadowRoot?.querySelector(selector);
const order = (script, options) => element.prompt(JSON.stringify({ script, ...options }));
const once = (name) =>
  new Promise((resolve) => element.addEventListener(name, resolve, { once: true }));
const timeline = () => element.session.getSnapshot().timeline;

async function until(check) {
  const end = performance.now() + 120_000;
  while (!check()) {
    if (performance.now() > end) throw new Error(`Timed out waiting for ${check}`);
    await frame();
  }
}

/** Resolves once the last words of the script are painted at the end of the scroller. */
async function shown() {
  const lastReply = () =>
    [...(element.shadowRoot?.querySelectorAll('[part~=agent-message]') ?? [])].at(-1);
  const isAtEnd = ({ scrollTop, scrollHeight, clientHeight }) =>
    scrollHeight - clientHeight - scrollTop < 4;
  await until(
    () => element.status === 'ready' && lastReply()?.textContent.trimEnd().endsWith(LAST_WORDS),
  );
  await until(() => isAtEnd(find('[part=transcript]')));
  await frame();
}

const drawn = () => until(() => !find('.t-row:not([data-kind])'));

const views = () => [...element.shadowRoot.querySelectorAll('mcp-app-view')];

function add(attributes = {}) {
  element = document.createElement('acp-session');
  for (const [name, value] of Object.entries({ src: `${gateway}/acp`, token, ...attributes })) {
    element.setAttribute(name, value);
  }
  document.body.append(element);
}

window.bench = {
  order,
  lastOf: (type) => timeline().findLast((entry) => entry.type === type),

  async mount(attributes) {
    add(attributes);
    await until(() => element.status === 'ready');
  },

  unmount() {
    element.remove();
    removed.push(new WeakRef(element));
    element = undefined;
  },

  /** How many removed elements have not been collected. */
  held: () => removed.filter((reference) => reference.deref()).length,

  /** Asks the agent for ten chunks in each frame; with `inStep`, only once the last ten are on screen. */
  async stream({ kind, kb, inStep }) {
    const pacer = new WebSocket(location.origin.replace('http', 'ws'));
    await new Promise((resolve) => (pacer.onopen = resolve));
    const begun = once('acp-update');
    let isOver = false;
    const turn = order('stream', { kind, kb, pacer: pacer.url }).finally(() => (isOver = true));
    await begun;
    const options = { childList: true, characterData: true, subtree: true };
    const drawing = new MutationObserver(() => pacer.send(''));
    if (inStep) drawing.observe(find('[part=transcript]'), options);
    while (!inStep && !isOver) await frame().then(() => pacer.send(''));
    await turn;
    drawing.disconnect();
    await shown();
    pacer.close();
  },

  async fill(options) {
    await order('fill', options);
    await shown();
    await drawn();
  },

  /** Makes a conversation to reopen. It is hidden meanwhile, which is quicker. */
  async prepare({ entries, apps }) {
    element.hidden = true;
    for (let turn = 0; turn < apps; turn++)
      await order('fill', { entries: entries / apps, apps: 1 });
  },

  /** In a new tab: the element returns to the stored conversation. */
  async reopen() {
    const start = performance.now();
    add({ persist: 'local' });
    await shown();
    const shownMs = performance.now() - start;
    await drawn();
    const drawnMs = performance.now() - start;
    await until(() => views().at(-1)?.status === 'ready');
    return {
      shownMs,
      drawnMs,
      readyMs: performance.now() - start,
      entries: timeline().length,
      apps: views().length,
      started: views().filter(({ status }) => status !== 'idle').length,
      longestTaskMs: Math.max(0, ...longTasks),
    };
  },
};
