// An ESLint rule. Those of the import plugins skip type imports, which tie files together as much.
import { readFileSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import ts from 'typescript';

/** By path. An editor keeps the linter running, so an entry lasts only until its file changes. */
const parsed = new Map();

/** The relative imports of a TypeScript file: static, dynamic, of types, and re-exports. */
function importsOf(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName, pos }) => ({
      target: resolve(dirname(file), fileName.replace(/\.js$/, '.ts')),
      offset: pos,
    }));
}

function targetsOf(file) {
  const changedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (changedAt === undefined) return [];
  if (parsed.get(file)?.changedAt !== changedAt) {
    const targets = importsOf(file, readFileSync(file, 'utf8')).map(({ target }) => target);
    parsed.set(file, { changedAt, targets });
  }
  return parsed.get(file).targets;
}

/** The shortest chain of imports from `start` to `goal`. `cleared` collects files that have none. */
function findChain(start, goal, cleared) {
  const chains = new Map([[start, [start]]]);
  for (const [file, chain] of chains) {
    if (file === goal) return chain;
    for (const next of cleared.has(file) ? [] : targetsOf(file)) {
      if (!chains.has(next)) chains.set(next, [...chain, next]);
    }
  }
  for (const file of chains.keys()) cleared.add(file);
}

export const noImportCycle = {
  meta: { type: 'problem', schema: [], messages: { cycle: 'Import cycle: {{chain}}.' } },
  create: (context) => ({
    Program() {
      const { filename, sourceCode, cwd } = context;
      const cleared = new Set();
      for (const { target, offset } of importsOf(filename, sourceCode.text)) {
        const files = findChain(target, filename, cleared);
        if (!files) continue;
        const chain = [filename, ...files].map((file) => relative(cwd, file)).join(' → ');
        const loc = sourceCode.getLocFromIndex(offset);
        context.report({ loc, messageId: 'cycle', data: { chain } });
      }
    },
  }),
};
