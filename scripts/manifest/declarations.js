// Finds the declaration behind a name in the source, by following imports as the compiler does.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

const files = new Map();

export function parse(path) {
  if (!files.has(path)) {
    const text = readFileSync(path, 'utf8');
    files.set(path, ts.createSourceFile(path, text, ts.ScriptTarget.ES2022, true));
  }
  return files.get(path);
}

const isInternal = (node) => ts.getJSDocTags(node).some((tag) => tag.tagName.text === 'internal');

/** The statement that declares `name` as the file at `path` means it, unless a package does. */
export function declarationOf(name, path) {
  for (const statement of parse(path).statements) {
    if (statement.name?.text === name) return statement;
    const specifier = statement.moduleSpecifier?.text;
    if (!specifier?.startsWith('.') || !specifier.endsWith('.js')) continue;
    const from = join(dirname(path), specifier.replace(/\.js$/, '.ts'));
    const list = statement.importClause?.namedBindings ?? statement.exportClause;
    const binding = list?.elements?.find((one) => one.name.text === name);
    if (binding) return declarationOf((binding.propertyName ?? binding.name).text, from);
    const starred = ts.isExportDeclaration(statement) && !list && declarationOf(name, from);
    if (starred) return starred;
  }
  return undefined;
}

/** The functions that an entry exports. */
export function functionsOf(entry) {
  return parse(entry)
    .statements.flatMap((one) =>
      ts.isImportDeclaration(one) ? [] : (one.exportClause?.elements ?? one),
    )
    .flatMap(({ name }) => (name && declarationOf(name.text, entry)) ?? [])
    .filter(ts.isFunctionDeclaration);
}

/** A declaration with its comment, and without a body or `@internal` members. */
export function publicText(node) {
  const { text } = node.getSourceFile();
  const start = node.jsDoc?.at(-1).getStart() ?? node.getStart();
  const hidden = node.members?.filter(isInternal) ?? [];
  const ends = [...hidden.map(({ pos }) => pos), node.body?.pos ?? node.end];
  return [start, ...hidden.map(({ end }) => end)]
    .map((from, index) => text.slice(from, ends[index]))
    .join('')
    .replace(/^export (async )?/m, '')
    .replace(/^ *\/\/ eslint.*\n/gm, '');
}
