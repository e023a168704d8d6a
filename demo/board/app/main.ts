// The board's side of the MCP Apps protocol.
import { App, applyDocumentTheme, applyHostStyleVariables } from '@modelcontextprotocol/ext-apps';
import { render } from 'lit';
import { toContext, type Diagram } from '../diagram.js';
import { renderBoard } from './board.js';
import { fromViewState, toViewState, type Drawing } from './drawing.js';
import { Editor } from './editor.js';

const app = new App(
  { name: 'Diagram board', version: '1.0.0' },
  { availableDisplayModes: ['inline', 'fullscreen'] },
);
const editor = new Editor(scheduleDraw, (drawing) => attempt(save(drawing)));
let scheduled = false;
let shared: Diagram | undefined;
let stageWidth = 0;

const isFullscreen = (): boolean => app.getHostContext()?.displayMode === 'fullscreen';

function attempt(work: Promise<unknown>): void {
  work.catch((error: Error) => editor.set({ status: error.message }));
}

/** Drawing later keeps a `blur` that drawing causes from drawing again in the middle of it. */
function scheduleDraw(): void {
  if (!scheduled) queueMicrotask(draw);
  scheduled = true;
}

function draw(): void {
  scheduled = false;
  const board = renderBoard(editor, {
    fullscreen: isFullscreen(),
    leaveFullscreen: () => attempt(app.requestDisplayMode({ mode: 'inline' })),
    build: () => attempt(build()),
  });
  render(board, document.body);
  showRoot();
  const name = document.querySelector('input');
  if (name && name !== document.activeElement) {
    name.focus();
    name.select();
  }
}

/** A stage that is wider than its room starts out scrolled to the first node. */
function showRoot(): void {
  const { stage, state } = editor;
  const root = state.drawing.layers[0]?.[0];
  if (!root || stage.width === stageWidth) return;
  stageWidth = stage.width;
  document.querySelector('.room')!.scrollLeft = editor.centreOf(root).x - state.room.width / 2;
}

function measure(): void {
  const room = document.querySelector('.room') as HTMLElement;
  const height = isFullscreen() ? room.clientHeight : 0;
  editor.set({ room: { width: room.clientWidth, height } });
}

function followHost(): void {
  const { theme, styles } = app.getHostContext() ?? {};
  if (theme) applyDocumentTheme(theme);
  if (styles?.variables) applyHostStyleVariables(styles.variables);
  measure();
}

/** Tells the model what the board shows. Resolves with false if the host takes no context. */
async function share(diagram: Diagram): Promise<boolean> {
  if (!app.getHostCapabilities()?.updateModelContext) return false;
  shared = diagram;
  await app.updateModelContext({ content: [{ type: 'text', text: `${toContext(diagram)}\n` }] });
  return true;
}

async function save(drawing: Drawing): Promise<void> {
  const { viewState } = app.getHostCapabilities() ?? {};
  await Promise.all([
    viewState && !viewState.readOnly && app.setViewState(toViewState(drawing)),
    drawing.diagram !== shared && share(drawing.diagram),
  ]);
}

async function build(): Promise<void> {
  const { diagram } = editor.state.drawing;
  const request = `Build this: ${diagram.title}`;
  // Context goes with one prompt only, and the user may have removed it.
  const text = (await share(diagram)) ? request : `${request}\n${toContext(diagram)}`;
  const { isError } = await app.sendMessage({ role: 'user', content: [{ type: 'text', text }] });
  editor.set({ status: isError ? 'The request was not sent.' : 'Sent to the agent.' });
}

async function start(): Promise<void> {
  await app.connect();
  followHost();
  const drawing = fromViewState(app.getHostContext()?.viewState);
  if (drawing) editor.set({ drawing, edited: true, streaming: false });
}

app.ontoolinputpartial = (input) => editor.receive(input.arguments, true);
app.ontoolinput = (input) => editor.receive(input.arguments, false);
app.ontoolresult = ({ isError, content: [first] }) => {
  if (isError && first?.type === 'text') editor.set({ status: first.text });
};
app.ontoolcancelled = () => editor.set({ streaming: false, status: 'The agent stopped drawing.' });
app.onhostcontextchanged = followHost;
app.onteardown = () => ({});

draw();
new ResizeObserver(() => requestAnimationFrame(measure)).observe(
  document.querySelector('.room') as HTMLElement,
);
attempt(start());
