import fc from 'fast-check';
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { changesBetween, codeFor, draftsOf, parseFlow } from '../../../demo/agent/flows.ts';
import { fromViewState, tidy, toViewState } from '../../../demo/board/app/drawing.ts';
import { Editor } from '../../../demo/board/app/editor.ts';
import { centreOf, layersOf, stageFor } from '../../../demo/board/app/layout.ts';
import { faultOf, fromContext, salvage, toContext } from '../../../demo/board/diagram.ts';

const flow = (text) => parseFlow('Test', text);

for (const [text, layers] of [
  ['a -> b -> c; a -> c', [['a'], ['b'], ['c']]],
  [
    'a -> b; a -> c; d',
    [
      ['a', 'd'],
      ['b', 'c'],
    ],
  ],
  ['a -> b -> c -> a', [['a'], ['b'], ['c']]],
  ['a -> b -> a; b -> c', [['a'], ['b'], ['c']]],
  ['', []],
]) {
  test(`the layers of "${text}"`, () => assert.deepEqual(layersOf(flow(text)), layers));
}

test('in any diagram at any width, every node is on the stage and clear of the others', () => {
  const id = fc.constantFrom(...'abcdefghij');
  const edges = fc.array(fc.tuple(id, id), { maxLength: 20 });
  const property = fc.property(edges, fc.integer({ min: 240, max: 1600 }), (pairs, width) => {
    const { diagram, layers, places } = tidy(flow(pairs.map((pair) => pair.join('->')).join()));
    const stage = stageFor(layers, { width, height: 0 });
    const { width: w, height: h } = stage.node;
    const centres = diagram.nodes.map((node) => centreOf(places.get(node.id), stage));
    for (const [index, { x, y }] of centres.entries()) {
      assert.ok(x > w / 2 && x < stage.width - w / 2 && y > h / 2 && y < stage.height - h / 2);
      for (const other of centres.slice(index + 1)) {
        assert.ok(Math.abs(other.x - x) >= w || Math.abs(other.y - y) >= h);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('half-written input is drawn as far as it goes', () => {
  const nodes = [{ id: 'a', label: 'A' }, { id: 'b' }, null];
  assert.deepEqual(salvage({ nodes, edges: [{ from: 'a', to: 'b' }, { from: 'a' }] }), {
    title: 'Untitled diagram',
    nodes: [{ id: 'a', label: 'A', kind: 'service' }],
    edges: [],
  });
  assert.deepEqual(
    draftsOf(flow('a -> b -> c')).map(({ nodes, edges }) => [nodes.length, edges.length]),
    [
      [0, 0],
      [1, 0],
      [2, 1],
    ],
  );
});

test('a faulty diagram is refused in words that name the fault', () => {
  const good = flow('a -> b');
  assert.equal(faultOf(good), undefined);
  assert.match(faultOf({ ...good, nodes: [...good.nodes, ...good.nodes] }), /have the id "a"/);
  assert.match(faultOf({ ...good, edges: [{ from: 'a', to: 'z' }] }), /"z".*one of: a, b/);
});

test('a label stays text in the context, the answer and the code', async () => {
  const label = '"]};\n*x* <b> ${y}';
  const diagram = salvage({ nodes: [{ id: 'a', label }] });
  assert.deepEqual(fromContext(`Build this\n${toContext(diagram)}\nmore`), [diagram]);
  assert.deepEqual(changesBetween(salvage(), diagram), ['added **"\\]}; \\*x\\* \\<b\\> ${y}**']);
  const { stages } = await import(`data:text/javascript,${encodeURIComponent(codeFor(diagram))}`);
  assert.deepEqual(stages, [{ name: label, kind: 'service', feeds: [] }]);
});

test('each edit is saved, can be undone, and is safe from input that comes again', () => {
  const saved = [];
  const editor = new Editor(
    () => {},
    (drawing) => saved.push(drawing),
  );
  const original = flow('a -> b -> c');
  editor.receive(original, false);
  const { move, drop } = editor.drag('a');
  move({ x: 5, y: 5 });
  move({ x: 9, y: 9 });
  drop();
  editor.toggleEdge({ from: 'a', to: 'b' });
  editor.nextKind(editor.node('b'));
  editor.remove(editor.node('c'));
  editor.receive(original, false);

  const { drawing } = editor.state;
  assert.deepEqual(changesBetween(original, drawing.diagram), [
    'made **b** a queue',
    'removed **c**',
    'disconnected **a** from **b**',
  ]);
  assert.equal(saved.length, 4);
  assert.deepEqual(fromViewState(JSON.parse(JSON.stringify(toViewState(drawing)))), drawing);
  assert.equal(fromViewState({ ...toViewState(drawing), version: 2 }), undefined);
  while (editor.canUndo) editor.undo();
  assert.deepEqual(saved.at(-1), tidy(original));
});
