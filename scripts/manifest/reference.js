// docs/api.md.
import { format, resolveConfig } from 'prettier';
import { propertiesOf, typeNames } from './analyze.js';
import { declarationOf, functionsOf, publicText } from './declarations.js';
import { stringKeys } from './strings.js';
import ts from 'typescript';

export const REFERENCE = 'docs/api.md';

/** The entries that export functions, and the guide of each. */
const ENTRIES = { session: 'headless.md', testing: 'headless.md', gateway: 'gateway.md' };

const code = (text) => (text ? `\`${text}\`` : '');
const cell = (text) => text.replaceAll('\n', ' ').replaceAll('|', '\\|');
const required = (type) => type.text.replace(' | undefined', '');
const detail = (event) => /^CustomEvent<(.*)>$/.exec(event.type.text)[1];

function table(title, heads, rows) {
  if (rows.length === 0) return [];
  const lines = [heads, heads.map(() => '---'), ...rows].map(
    (row) => `| ${row.map(cell).join(' | ')} |`,
  );
  return [`### ${title}`, lines.join('\n')];
}

function signature({ name, parameters = [], return: result }) {
  const list = parameters.map((one) => `${one.name}${one.optional ? '?' : ''}: ${one.type.text}`);
  return `${name}(${list.join(', ')}): ${result.type.text}`;
}

const methodsOf = (element) => element.members.filter(({ kind }) => kind === 'method');

function section(element) {
  const named = ({ name, description }) => [code(name) || '(default)', description];
  const property = (one) => [
    code(one.name) + (one.readonly ? ' (read-only)' : ''),
    code(one.attribute),
    code(required(one.type)),
    one.description,
  ];
  const method = (one) => [code(signature(one)), one.description];
  const event = (one) => [code(one.name), code(detail(one)), one.description];
  const custom = (one) => [code(one.name), code(one.default), one.description];
  return [
    `## \`<${element.tagName}>\``,
    `Class \`${element.name}\`. ${element.description}`,
    ...table(
      'Properties and attributes',
      ['Property', 'Attribute', 'Type', 'Meaning'],
      propertiesOf(element).map(property),
    ),
    ...table('Methods', ['Method', 'Meaning'], methodsOf(element).map(method)),
    ...table('Events', ['Event', '`detail`', 'Meaning'], element.events.map(event)),
    ...table('Slots', ['Slot', 'Meaning'], element.slots.map(named)),
    ...table('Parts', ['Part', 'Meaning'], element.cssParts.map(named)),
    ...table(
      'Custom properties',
      ['Property', 'Default', 'Meaning'],
      element.cssProperties.map(custom),
    ),
  ];
}

const functionsIn = (entry) => functionsOf(`src/entries/${entry}.ts`);
const listing = (node) => [`### ${node.name.text}`, `\`\`\`ts\n${publicText(node)}\n\`\`\``];

const entrySection = ([entry, guide]) => [
  `## \`acp-elements/${entry}\``,
  `See also [the guide](${guide}).`,
  ...functionsIn(entry).flatMap(listing),
];

/** Our types that the elements and functions name, and those that these name in turn. */
function types({ elements, pathOf }) {
  const found = new Set();
  function collect(text, path) {
    for (const name of typeNames(text.replace(/\/\*.*?\*\//gs, ''))) {
      const node = declarationOf(name, path);
      if (!node || found.has(node) || ts.isClassDeclaration(node)) continue;
      found.add(node);
      // The keys of `Strings` have a table of their own.
      if (name !== 'Strings') follow(node);
    }
  }
  const follow = (node) => collect(publicText(node), node.getSourceFile().fileName);
  for (const element of elements) {
    const texts = [
      ...[...propertiesOf(element), ...element.events].map(({ type }) => type.text),
      ...methodsOf(element).map(signature),
    ];
    // A class comment names the types of events with no import, so the entry is asked too.
    for (const path of [pathOf(element), 'src/entries/elements.ts']) collect(texts.join(' '), path);
  }
  Object.keys(ENTRIES).flatMap(functionsIn).forEach(follow);
  return [
    '## Types',
    'Names that are not below come from the ACP and MCP SDKs, or from Node.',
    ...[...found].sort((a, b) => (a.name.text < b.name.text ? -1 : 1)).flatMap(listing),
  ];
}

const strings = () => [
  '## String keys',
  'The `strings` property replaces any of these. `{name}` marks where a value goes. ' +
    'A problem has the keys `problem.CODE` and `problem.CODE.remedy`.',
  ...table(
    'Keys',
    ['Key', 'English'],
    stringKeys().map((row) => row.map(code)),
  ).slice(1),
];

export async function reference(analysis) {
  const text = [
    '# API reference',
    '<!-- Made by `npm run docs` from the comments in src. Edit those. -->',
    'The elements come first, then the functions of [`/session`](#acp-elementssession), ' +
      '[`/testing`](#acp-elementstesting) and [`/gateway`](#acp-elementsgateway), the [types](#types) ' +
      'and the [string keys](#string-keys). Every event bubbles and is composed. ' +
      '`/react` is in [Frameworks](frameworks.md#react), and each error code in [Troubleshooting](troubleshooting.md).',
    ...analysis.elements.flatMap(section),
    ...Object.entries(ENTRIES).flatMap(entrySection),
    ...types(analysis),
    ...strings(),
  ].join('\n\n');
  return format(text, { ...(await resolveConfig(REFERENCE)), filepath: REFERENCE });
}
