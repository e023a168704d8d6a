// The nodes and edges, and how pointer and keyboard act on them.
import { html, nothing, svg, type TemplateResult } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import { styleMap } from 'lit/directives/style-map.js';
import { MAX_LABEL, type DiagramNode, type Edge } from '../diagram.js';
import type { Editor } from './editor.js';
import { icon } from './icons.js';
import { curve, type Point } from './layout.js';

const STEP = 16;
const DRAG_THRESHOLD = 4;
const ARROWS: Record<string, Point> = {
  ArrowLeft: { x: -STEP, y: 0 },
  ArrowRight: { x: STEP, y: 0 },
  ArrowUp: { x: 0, y: -STEP },
  ArrowDown: { x: 0, y: STEP },
};

export function focusNode(id: string | undefined): void {
  if (id) document.querySelector<HTMLElement>(`[data-id="${CSS.escape(id)}"] .body`)?.focus();
}

/** Follows a pressed pointer, once it has really moved, until it is released. */
function track(
  down: PointerEvent,
  move: (by: Point) => void,
  release: (event: PointerEvent) => void,
): void {
  const target = down.currentTarget as HTMLElement;
  let moving = false;
  target.setPointerCapture(down.pointerId);
  target.onpointermove = ({ clientX, clientY }) => {
    const by = { x: clientX - down.clientX, y: clientY - down.clientY };
    moving ||= Math.hypot(by.x, by.y) > DRAG_THRESHOLD;
    if (moving) move(by);
  };
  target.onpointerup = target.onpointercancel = (event) => {
    target.onpointermove = target.onpointerup = target.onpointercancel = null;
    if (moving) release(event);
  };
}

function pull(editor: Editor, from: string, down: PointerEvent): void {
  const stage = (down.target as Element).closest('.stage')?.getBoundingClientRect();
  const start = { x: down.clientX - (stage?.x ?? 0), y: down.clientY - (stage?.y ?? 0) };
  editor.select(from, 'connect');
  track(
    down,
    (by) => editor.set({ pointer: { x: start.x + by.x, y: start.y + by.y } }),
    ({ clientX, clientY }) => {
      const under = document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>('.node');
      editor.toggleEdge({ from, to: under?.dataset.id ?? from });
    },
  );
}

function press(editor: Editor, id: string, down: PointerEvent): void {
  if (down.button !== 0 || editor.state.action === 'connect') return;
  editor.select(id);
  const { move, drop } = editor.drag(id);
  track(down, move, drop);
}

/** A click, or Enter or Space, which come as a click with no count. */
function activate(editor: Editor, id: string, { detail: clicks }: MouseEvent): void {
  const { action, selected } = editor.state;
  if (action === 'connect' && selected) {
    editor.toggleEdge({ from: selected, to: id });
    editor.set({ selected: id });
  } else if (clicks !== 1) editor.select(id, 'rename');
}

function onKey(editor: Editor, node: DiagramNode, event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const arrow = ARROWS[event.key];
  if (arrow) editor.nudge(node.id, arrow);
  else if (event.key === 'F2') editor.select(node.id, 'rename');
  else if (event.key.toLowerCase() === 'c') editor.select(node.id, 'connect');
  else if (event.key.toLowerCase() === 'k') editor.nextKind(node);
  else if (event.key === 'Delete' || event.key === 'Backspace') {
    editor.remove(node);
    focusNode(editor.state.drawing.diagram.nodes[0]?.id);
  } else return;
  event.preventDefault();
}

function renderName(editor: Editor, { id, label }: DiagramNode): TemplateResult {
  const finish = (text: string): void => {
    if (editor.state.action === 'rename') editor.rename(id, text);
  };
  const onNameKey = (event: KeyboardEvent & { target: HTMLInputElement }): void => {
    event.stopPropagation();
    if (event.isComposing || (event.key !== 'Enter' && event.key !== 'Escape')) return;
    event.preventDefault();
    // Taking the focus away finishes the renaming.
    if (event.key === 'Escape') event.target.value = label;
    focusNode(id);
  };
  return html`<input
    aria-label="Name"
    maxlength=${MAX_LABEL}
    .value=${label}
    @keydown=${onNameKey}
    @blur=${(event: { target: HTMLInputElement }) => finish(event.target.value)}
  />`;
}

function renderNode(editor: Editor, node: DiagramNode): TemplateResult {
  const { id, label, kind } = node;
  const { selected, action, drawing } = editor.state;
  const { x, y } = editor.centreOf(id);
  const { width, height } = editor.stage.node;
  const targets = drawing.diagram.edges.flatMap(({ from, to }) =>
    from === id ? (editor.node(to)?.label ?? []) : [],
  );
  const box = {
    left: `${Math.round(x - width / 2)}px`,
    top: `${Math.round(y - height / 2)}px`,
    width: `${width}px`,
    height: `${height}px`,
  };
  return html`<div
    class="node"
    data-id=${id}
    data-kind=${kind}
    ?data-selected=${selected === id}
    style=${styleMap(box)}
  >
    <button
      class="body"
      title=${label}
      aria-label="${label}, ${kind}"
      aria-description=${targets.length > 0 ? `Feeds ${targets.join(', ')}` : 'Feeds nothing'}
      @pointerdown=${(event: PointerEvent) => press(editor, id, event)}
      @click=${(event: MouseEvent) => activate(editor, id, event)}
      @keydown=${(event: KeyboardEvent) => onKey(editor, node, event)}
      @focus=${() => editor.state.action || editor.set({ selected: id })}
    >
      <span class="badge">${icon(kind)}</span>
      <span class="words"><b>${label}</b> <small>${kind}</small></span>
    </button>
    ${selected === id && action === 'rename' ? renderName(editor, node) : nothing}
    <span
      class="port"
      title="Drag to another node to connect"
      @pointerdown=${(event: PointerEvent) => pull(editor, id, event)}
    ></span>
  </div>`;
}

function renderEdge(editor: Editor, edge: Edge): TemplateResult {
  const centres = editor.state.drawing.diagram.nodes.map(({ id }) => editor.centreOf(id));
  const path = curve(editor.centreOf(edge.from), editor.centreOf(edge.to), centres, editor.stage);
  const near = [edge.from, edge.to].some((id) => id === editor.state.selected);
  return svg`<g class="edge" ?data-near=${near} @dblclick=${() => editor.toggleEdge(edge)}>
    <title>Double-click to remove</title>
    <path class="reach" d=${path} /><path class="line" d=${path} />
  </g>`;
}

export function renderStage(editor: Editor): TemplateResult {
  const { drawing, selected, action, pointer, streaming } = editor.state;
  const { nodes, edges } = drawing.diagram;
  const { width, height, vertical } = editor.stage;
  const from = selected && pointer && editor.centreOf(selected);
  return html`<div
    class="stage"
    role="group"
    aria-label="Diagram"
    data-action=${action ?? nothing}
    ?data-vertical=${vertical}
    ?inert=${streaming}
    style=${styleMap({ width: `${width}px`, height: `${height}px` })}
  >
    <svg class="edges" aria-hidden="true" @click=${() => editor.select(undefined)}>
      <marker
        id="tip"
        viewBox="0 0 10 10"
        refX="6"
        refY="5"
        markerWidth="6"
        markerHeight="6"
        orient="auto"
      >
        <path d="M1 1l8 4-8 4z" />
      </marker>
      ${repeat(
        edges,
        (edge) => JSON.stringify(edge),
        (edge) => renderEdge(editor, edge),
      )}
      ${from ? svg`<path class="line loose" d="M${from.x} ${from.y}L${pointer.x} ${pointer.y}" />` : nothing}
    </svg>
    ${repeat(
      nodes,
      ({ id }) => id,
      (node) => renderNode(editor, node),
    )}
    ${nodes.length > 0 || streaming ? nothing : html`<p class="empty">Add a node to begin.</p>`}
  </div>`;
}
