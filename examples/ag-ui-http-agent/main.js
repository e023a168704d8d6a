import { HttpAgent } from '@ag-ui/client';
import DOMPurify from 'dompurify';
import { marked } from 'marked';
import { mountApp } from './app.js';

const settings = new URLSearchParams(location.hash.slice(1));
const endpoint = {
  url: `${settings.get('gateway') ?? 'http://localhost:8787'}/ag-ui`,
  headers: { Authorization: `Bearer ${settings.get('token')}` },
};
const agent = new HttpAgent(endpoint);
const $ = (selector) => document.querySelector(selector);
const rows = new Map();

const tools = [
  {
    name: 'set_accent',
    description: 'Changes the accent colour of the page',
    parameters: { type: 'object', properties: { color: { type: 'string' } }, required: ['color'] },
  },
];

function setAccent({ color }) {
  if (!CSS.supports('color', color)) return { content: '', error: `${color} is not a colour.` };
  document.documentElement.style.setProperty('--accent', color);
  return { content: `The accent is now ${color}.` };
}

/** Strings become text nodes, so nothing that the agent says is read as HTML. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Only these tags and attributes stay, so an agent's Markdown runs nothing and fetches nothing. */
const markdown = (text) =>
  DOMPurify.sanitize(marked.parse(text), {
    ALLOWED_TAGS: 'p a em strong code pre ul ol li h1 h2 h3 blockquote table tr th td'.split(' '),
    ALLOWED_ATTR: ['href'],
    RETURN_DOM_FRAGMENT: true,
  });

function row(id, make) {
  if (!rows.has(id)) rows.set(id, $('#log').appendChild(make()));
  return rows.get(id);
}

/** An agent with pending interrupts refuses other runs, so each App request gets its own. */
async function proxy(request) {
  const side = new HttpAgent({ ...endpoint, threadId: agent.threadId });
  const { result } = await side.runAgent({ forwardedProps: { __proxiedMCPRequest: request } });
  if (result.error) throw new Error(result.error);
  return result;
}

function appFrame(activity) {
  const frame = element('iframe', { title: `App from ${activity.serverId}` });
  mountApp(frame, activity, { proxy, say }).catch(showError);
  return frame;
}

function show({ id, role, content, toolCalls = [], toolCallId }) {
  if (role === 'activity') row(id, () => appFrame(content));
  else if (role === 'tool') rows.get(toolCallId).lastChild.textContent = content;
  else if (content) {
    const text = role === 'user' ? content : markdown(content);
    row(id, () => element('div', { className: role })).replaceChildren(text);
  }
  for (const call of toolCalls) {
    const summary = element('summary', {}, call.metadata?.title ?? call.function.name);
    row(call.id, () => element('details', {}, summary, element('pre')));
  }
}

function showError({ message }) {
  $('#error').textContent = message;
}

function ask({ id: interruptId, message, metadata }) {
  return new Promise((resolve) => {
    const button = (name, answer, className = '') =>
      element('button', { className, onclick: () => resolve({ interruptId, ...answer }) }, name);
    const options = (metadata?.options ?? []).map(({ optionId, name, kind }) =>
      button(name, { status: 'resolved', payload: { optionId } }, kind),
    );
    if (options.length === 0) options.push(button('Dismiss', { status: 'cancelled' }));
    const detail = metadata?.content?.[0]?.newText ?? JSON.stringify(metadata?.input) ?? '';
    const question = [element('strong', {}, message), element('pre', {}, detail)];
    $('#asks').replaceChildren(...question, ...options);
  }).finally(() => $('#asks').replaceChildren());
}

async function answerInterrupts() {
  const resume = [];
  for (const interrupt of agent.pendingInterrupts) resume.push(await ask(interrupt));
  // An answer that comes too late can only be a cancellation.
  const late = agent.pendingInterrupts.some(({ expiresAt }) => new Date(expiresAt) < new Date());
  return late ? resume.map(({ interruptId }) => ({ interruptId, status: 'cancelled' })) : resume;
}

function answerToolCall(toolCallId) {
  const calls = agent.messages.flatMap(({ toolCalls = [] }) => toolCalls);
  const input = JSON.parse(calls.find(({ id }) => id === toolCallId).function.arguments);
  agent.addMessage({ id: crypto.randomUUID(), role: 'tool', toolCallId, ...setAccent(input) });
}

/** One turn of the agent is as many runs as it has questions and calls to this page. */
async function turn(content) {
  agent.addMessage({ id: crypto.randomUUID(), role: 'user', content });
  let resume = agent.pendingInterrupts.map(({ id }) => ({ interruptId: id, status: 'cancelled' }));
  let calls;
  do {
    calls = [];
    const context = [{ description: 'The title of the page', value: document.title }];
    const onRunFinishedEvent = ({ event }) => void (calls = event.outcome.pendingToolCallIds ?? []);
    await agent.runAgent({ tools, context, resume }, { onRunFinishedEvent });
    calls.forEach(answerToolCall);
    resume = await answerInterrupts();
  } while (calls.length + resume.length > 0);
}

let turns = Promise.resolve();
function say(text) {
  turns = turns.then(() => {
    showError({ message: '' });
    return turn(text).catch(showError);
  });
}

function setRunning(running) {
  $('#send').hidden = running;
  $('#stop').hidden = !running;
}

agent.subscribe({
  onRunInitialized: () => setRunning(true),
  onRunFinalized: () => setRunning(false),
  onRunErrorEvent: ({ event }) => void (event.code === 'abort' || showError(event)),
  onMessagesChanged: ({ messages }) => messages.forEach(show),
  onStateChanged({ state: { plan = [] } }) {
    const steps = plan.map(({ content, status }) => element('li', { className: status }, content));
    $('#plan').replaceChildren(...steps);
  },
});

$('#stop').onclick = () => agent.abortRun();
$('form').onsubmit = (event) => {
  event.preventDefault();
  say(event.target.elements.text.value);
  event.target.reset();
};
