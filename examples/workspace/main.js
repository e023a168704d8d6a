// Tasks, their runs and their approvals.
import { eventsOf, get, post } from './api.js';
import { $, action, button, element, showError } from './dom.js';
import { showWorkspace } from './files.js';

/** The task that is shown. Leaving it ends its stream, and its run goes on in the gateway. */
let shown;

const pathOf = (taskId) => `/v2/tasks/${encodeURIComponent(taskId)}`;
const addRow = (className, text) => $('#log').appendChild(element('p', { className }, text));

async function showTasks() {
  const { tasks } = await get('/v2/tasks');
  const rows = tasks.map(({ taskId, title, agent, status }) => {
    const note = element('small', {}, status === 'idle' ? agent : status);
    const row = button('row', () => openTask(taskId), title, ' ', note);
    row.ariaCurrent = String(taskId === shown?.taskId);
    return element('li', {}, row);
  });
  $('#tasks').replaceChildren(...rows);
}

function showApproval({ pending, callId, summary, options = [], input, content }) {
  $('#approval').hidden = !pending;
  const answer = ({ optionId, kind }) =>
    post(`${pathOf(shown.taskId)}/approval`, {
      callId,
      optionId,
      approved: kind.startsWith('allow'),
    });
  $('#approval').replaceChildren(
    element('strong', {}, summary),
    element('pre', {}, content?.[0]?.newText ?? JSON.stringify(input, null, 2) ?? ''),
    ...options.map((option) => button(option.kind, () => answer(option), option.name)),
  );
}

function showRunning(running) {
  $('#send').hidden = running;
  $('#stop').hidden = !running;
  showApproval({ pending: false });
}

async function follow({ taskId, signal }, runId) {
  const rows = new Map();
  showRunning(true);
  try {
    for await (const event of eventsOf(taskId, runId, signal)) {
      const { type, messageId } = event;
      if (type === 'RUN_STARTED') showTasks().catch(showError);
      if (type === 'TEXT_MESSAGE_START') rows.set(messageId, addRow('assistant', ''));
      if (type === 'TEXT_MESSAGE_CONTENT') rows.get(messageId).append(event.delta);
      if (type === 'TOOL_CALL_START') addRow('tool', event.metadata.title ?? event.toolCallName);
      if (type === 'STATE_SNAPSHOT') showApproval(event.snapshot.approval);
      if (type === 'RUN_ERROR') showError(event);
    }
  } finally {
    if (!signal.aborted) showRunning(false);
  }
  await Promise.all([showTasks(), showWorkspace()]);
}

async function openTask(taskId) {
  shown?.leave();
  const controller = new AbortController();
  const task = (shown = { taskId, signal: controller.signal, leave: () => controller.abort() });
  $('#log').replaceChildren();
  showRunning(false);
  await showTasks();
  const { runId } = await get(pathOf(taskId));
  const { messages } = await get(`${pathOf(taskId)}/messages`);
  if (task !== shown) return;
  // The events of a run in progress hold all that follows its prompt.
  const end = runId ? messages.findLastIndex(({ role }) => role === 'user') + 1 : undefined;
  for (const { role, content, toolCalls = [] } of messages.slice(0, end)) {
    if (content && (role === 'user' || role === 'assistant')) addRow(role, content);
    for (const call of toolCalls) addRow('tool', call.function.name);
  }
  if (runId) await follow(task, runId);
}

async function newTask() {
  const { taskId } = await post('/v2/tasks', { cwd: '.', agent: $('#new-task').agent.value });
  await openTask(taskId);
}

async function send({ target: form }) {
  const content = form.text.value;
  if (!shown) await newTask();
  const task = shown;
  const input = { messages: [{ role: 'user', content }] };
  const { runId } = await post(`${pathOf(task.taskId)}/run`, { input });
  form.reset();
  if (task !== shown) return;
  addRow('user', content);
  await follow(task, runId);
}

async function showAgents() {
  const { agents } = await get('/v2/agents');
  $('#new-task').agent.append(...agents.map(({ name, title }) => new Option(title, name)));
}

$('#new-task').onsubmit = action(newTask);
$('#composer').onsubmit = action(send);
$('#stop').onclick = action(() => post(`${pathOf(shown.taskId)}/cancel`));
Promise.all([showAgents(), showTasks(), showWorkspace()]).catch(showError);
