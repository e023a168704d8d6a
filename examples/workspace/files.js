// The file tree and git status.
import { get } from './api.js';
import { $, button, element } from './dom.js';

const expanded = new Set();

function view(title, ...lines) {
  $('#viewed').textContent = title;
  $('dialog pre').replaceChildren(...lines);
  $('dialog').showModal();
}

const viewFile = async (path) => view(path, (await get('/api/files/content', { path })).content);

async function viewChange({ path, status, staged }) {
  if (status === '??') return path.endsWith('/') ? view(path, 'A new folder.') : viewFile(path);
  const { diff } = await get('/api/git/diff', { file: path, staged });
  const classOf = (line) => ({ '+': 'added', '-': 'removed' })[line[0]] ?? '';
  const lines = diff.split(/^/m).map((line) => element('span', { className: classOf(line) }, line));
  view(path, element('code', {}, ...lines));
}

async function treeOf(folder) {
  const { items } = await get('/api/files', { path: folder });
  const rows = [];
  for (const { name, path, isDirectory } of items.filter((item) => item.name !== '.git')) {
    const toggle = () => (expanded.delete(path) || expanded.add(path), showFiles(path));
    const row = button('row', isDirectory ? toggle : () => viewFile(path), name);
    row.dataset.path = path;
    if (isDirectory) row.ariaExpanded = String(expanded.has(path));
    const inner = expanded.has(path) ? [element('ul', {}, ...(await treeOf(path)))] : [];
    rows.push(element('li', {}, row, ...inner));
  }
  return rows;
}

async function showFiles(focusedPath) {
  $('#files').replaceChildren(...(await treeOf('.')));
  if (focusedPath) $(`#files [data-path="${CSS.escape(focusedPath)}"]`)?.focus();
}

async function showChanges() {
  const { isRepo, branch, files } = await get('/api/git/status');
  $('#branch').textContent = isRepo ? `on ${branch}` : '(no git repository)';
  const rowOf = (file) =>
    button('row', () => viewChange(file), file.path, ' ', element('small', {}, file.status));
  $('#changes').replaceChildren(...files.map((file) => element('li', {}, rowOf(file))));
}

export const showWorkspace = () => Promise.all([showFiles(), showChanges()]);
