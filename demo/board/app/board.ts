// The frame around the stage: title, tools, a line of help, and "Build this".
import { html, nothing, type TemplateResult } from 'lit';
import type { Editor } from './editor.js';
import { icon, type IconName } from './icons.js';
import { focusNode, renderStage } from './stage.js';

export interface BoardHost {
  fullscreen: boolean;
  leaveFullscreen(): void;
  build(): void;
}

const tool = (name: IconName, label: string, act: () => void, enabled = true): TemplateResult =>
  html`<button class="tool" title=${label} aria-label=${label} ?disabled=${!enabled} @click=${act}>
    ${icon(name)}
  </button>`;

const HINTS = {
  keyboard: {
    connect: 'Choose the node to connect or disconnect. Esc cancels.',
    rename: 'Enter keeps the name. Esc cancels.',
    selected: 'Arrows move · Enter renames · C connects · K changes kind · Del removes',
    idle: 'Drag to move · Double-click to rename · Pull a dot to connect',
  },
  touch: {
    connect: 'Tap the other node',
    rename: 'Type a name',
    selected: 'Drag to move',
    idle: 'Tap a node to edit it · Pull a dot to connect',
  },
};

function helpFor({ state }: Editor): string {
  const hints = matchMedia('(pointer: coarse), (width < 440px)').matches
    ? HINTS.touch
    : HINTS.keyboard;
  if (state.streaming) return 'The agent is drawing…';
  if (state.action === 'connect' || state.action === 'rename') return hints[state.action];
  return state.status || (state.selected ? hints.selected : hints.idle);
}

function renderNodeTools(editor: Editor): TemplateResult | typeof nothing {
  const node = editor.node(editor.state.selected);
  if (!node) return nothing;
  const connect = (): void => {
    editor.select(node.id, 'connect');
    focusNode(node.id);
  };
  return html`<div class="tools" role="group" aria-label=${node.label}>
    ${tool('rename', 'Rename', () => editor.select(node.id, 'rename'))}
    ${tool('connect', 'Connect', connect)}
    ${tool(node.kind, 'Change kind', () => editor.nextKind(node))}
    ${tool('remove', 'Remove', () => editor.remove(node))}
  </div>`;
}

export function renderBoard(editor: Editor, host: BoardHost): TemplateResult {
  const { drawing, streaming, edited } = editor.state;
  const { title, nodes } = drawing.diagram;
  const filled = !streaming && nodes.length > 0;
  const onKey = (event: KeyboardEvent): void => {
    if (event.key === 'z' && (event.ctrlKey || event.metaKey)) editor.undo();
    else if (event.key === 'Escape' && editor.state.action) editor.select(editor.state.selected);
    else if (event.key === 'Escape' && host.fullscreen) host.leaveFullscreen();
    else return;
    event.preventDefault();
  };
  return html`<main ?data-fullscreen=${host.fullscreen} aria-busy=${streaming} @keydown=${onKey}>
    <header>
      <h1>${streaming && nodes.length === 0 ? 'Diagram' : title}</h1>
      ${edited ? html`<span class="edited">Edited</span>` : nothing}
      <div class="tools">
        ${tool('add', 'Add node', () => editor.add(), !streaming && editor.canAdd)}
        ${tool('tidy', 'Tidy up', () => editor.tidy(), filled)}
        ${tool('undo', 'Undo', () => editor.undo(), editor.canUndo)}
      </div>
    </header>
    <div class="room">${renderStage(editor)}</div>
    <footer>
      ${renderNodeTools(editor)}
      <p role="status">${helpFor(editor)}</p>
      <button class="build" ?disabled=${!filled} @click=${host.build}>
        Build this ${icon('build')}
      </button>
    </footer>
  </main>`;
}
