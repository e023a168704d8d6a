import type { LanguageFn } from 'highlight.js';
import core from 'highlight.js/lib/core';
import { lazy, type Lazy } from './lazy.js';
import { readMarkup } from './markup.js';
import type { Child } from './nodes.js';

/** Some grammars are slow on minified code, where colour does not help anyway. */
const MOST_CHARACTERS = 20_000;
/** Grammars take time in the square of a line's length, and of a stretch of words and spaces. */
const STRETCHES = [/.+/g, /[\w\s.-]+/g];
const LONGEST_STRETCH = 1000;

const isQuickToRead = (code: string): boolean =>
  code.length < MOST_CHARACTERS &&
  STRETCHES.every(
    (pattern) => !code.match(pattern)?.some(({ length }) => length > LONGEST_STRETCH),
  );

/** Each grammar's name and other names, and its own small file. */
const GRAMMARS: Record<string, () => Promise<{ default: LanguageFn }>> = {
  'bash sh zsh shell console': () => import('highlight.js/lib/languages/bash'),
  'c h': () => import('highlight.js/lib/languages/c'),
  'cpp c++ cc hpp': () => import('highlight.js/lib/languages/cpp'),
  'csharp cs c#': () => import('highlight.js/lib/languages/csharp'),
  css: () => import('highlight.js/lib/languages/css'),
  'diff patch': () => import('highlight.js/lib/languages/diff'),
  'dockerfile docker': () => import('highlight.js/lib/languages/dockerfile'),
  'go golang': () => import('highlight.js/lib/languages/go'),
  'graphql gql': () => import('highlight.js/lib/languages/graphql'),
  'ini toml': () => import('highlight.js/lib/languages/ini'),
  java: () => import('highlight.js/lib/languages/java'),
  'javascript js jsx mjs cjs': () => import('highlight.js/lib/languages/javascript'),
  'json jsonc json5 jsonl': () => import('highlight.js/lib/languages/json'),
  'kotlin kt': () => import('highlight.js/lib/languages/kotlin'),
  lua: () => import('highlight.js/lib/languages/lua'),
  'makefile make': () => import('highlight.js/lib/languages/makefile'),
  'markdown md': () => import('highlight.js/lib/languages/markdown'),
  php: () => import('highlight.js/lib/languages/php'),
  'powershell ps1': () => import('highlight.js/lib/languages/powershell'),
  'python py': () => import('highlight.js/lib/languages/python'),
  'ruby rb': () => import('highlight.js/lib/languages/ruby'),
  'rust rs': () => import('highlight.js/lib/languages/rust'),
  scss: () => import('highlight.js/lib/languages/scss'),
  sql: () => import('highlight.js/lib/languages/sql'),
  swift: () => import('highlight.js/lib/languages/swift'),
  'typescript ts tsx mts': () => import('highlight.js/lib/languages/typescript'),
  'xml html svg vue svelte': () => import('highlight.js/lib/languages/xml'),
  'yaml yml': () => import('highlight.js/lib/languages/yaml'),
};

const library = core.newInstance();
library.configure({ classPrefix: 't-is-' });

const grammars = new Map<string, Lazy<string>>();
for (const [key, load] of Object.entries(GRAMMARS)) {
  const names = key.split(' ');
  const grammar = lazy(async () => {
    library.registerLanguage(names[0]!, (await load()).default);
    return names[0]!;
  });
  for (const name of names) grammars.set(name, grammar);
}

/** Coloured code; nothing for an unknown language, or until `ready` says that its grammar has come. */
export function highlight(code: string, name: string, ready: () => void): Child[] | undefined {
  const language = isQuickToRead(code) && grammars.get(name.toLowerCase())?.(ready);
  if (!language) return undefined;
  const result = library.highlight(code, { language, ignoreIllegals: true });
  return result.errorRaised ? undefined : readMarkup(result.value, /^class$/);
}
