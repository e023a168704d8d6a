// Reads the elements' class comments into a custom-elements manifest.
import { create, ts } from '@custom-elements-manifest/analyzer';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const CLASSES = 'dist/lib/elements.js';
const DEFINITIONS = 'dist/lib/index.js';

const parse = ({ path, text }) => ts.createSourceFile(path, text, ts.ScriptTarget.ES2022, true);

function readSources() {
  return readdirSync('src', { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .sort()
    .map((file) => ({ path: join('src', file), text: readFileSync(join('src', file), 'utf8') }));
}

/** Keeps the members that are public and documented, and fills in the lists that are empty. */
function tidy(element) {
  const members = element.members.filter(({ privacy, description }) => {
    return description && privacy !== 'private' && privacy !== 'protected';
  });
  return {
    attributes: [],
    events: [],
    slots: [],
    cssParts: [],
    cssProperties: [],
    ...element,
    members,
  };
}

/** The manifest, and `pathOf(element)`: the file that declares it. */
export function analyze() {
  const sources = readSources();
  const modules = sources.filter(({ text }) => /^ \* @element /m.test(text)).map(parse);
  const elements = create({ modules })
    .modules.flatMap((module) => module.declarations)
    .filter(({ tagName }) => tagName)
    .sort((a, b) => b.members.length - a.members.length)
    .map(tidy);

  const exported = (kind, name) =>
    elements.map((element) => ({
      kind,
      name: element[name],
      declaration: { name: element.name, module: CLASSES },
    }));
  const manifest = {
    schemaVersion: '1.0.0',
    modules: [
      {
        kind: 'javascript-module',
        path: CLASSES,
        declarations: elements,
        exports: exported('js', 'name'),
      },
      {
        kind: 'javascript-module',
        path: DEFINITIONS,
        exports: [...exported('js', 'name'), ...exported('custom-element-definition', 'tagName')],
      },
    ],
  };

  const pathOf = ({ name }) => modules.find(({ text }) => text.includes(`class ${name} `)).fileName;
  return { manifest, elements, pathOf };
}

export const propertiesOf = (element) => element.members.filter(({ kind }) => kind === 'field');

/** The names of the types in a piece of type text. */
export const typeNames = (text) => text.match(/\b[A-Z]\w+/g) ?? [];
