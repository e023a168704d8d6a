// docs/api.md.
import { format, resolveConfig } from 'prettier';
import { propertiesOf, typeNames } from './analyze.js';

export const REFERENCE = 'docs/api.md';

/** Types that have a guide of their own. */
const ELSEWHERE = {
  Client: 'headless.md',
  Session: 'headless.md',
  Recording: 'docs-sites.md',
  Strings: 'theming.md',
  StringOverrides: 'theming.md',
};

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

/** Our types that the tables name, and those that these name in turn. */
function types({ elements, declarationOf }) {
  const texts = elements.flatMap((element) => [
    ...[...propertiesOf(element), ...element.events].map(({ type }) => type.text),
    ...methodsOf(element).map(signature),
  ]);
  const names = new Set(texts.flatMap(typeNames));
  const found = new Map();
  for (const name of names) {
    const declaration = name in ELSEWHERE ? undefined : declarationOf(name);
    if (!declaration) continue;
    found.set(name, declaration);
    for (const next of typeNames(declaration.replace(/\/\*.*?\*\//gs, ''))) names.add(next);
  }
  const links = Object.entries(ELSEWHERE)
    .filter(([name]) => names.has(name))
    .map(([name, page]) => `[\`${name}\`](${page})`);
  return [
    '## Types',
    `${links.join(', ')} are described in their guides. Other names that are not below come from the ACP and MCP SDKs.`,
    ...[...found.keys()]
      .sort()
      .flatMap((name) => [`### ${name}`, `\`\`\`ts\n${found.get(name)}\n\`\`\``]),
  ];
}

export async function reference(analysis) {
  const text = [
    '# Element reference',
    '<!-- Made by `npm run docs` from the class comments in src/elements. Edit those. -->',
    'Every event bubbles and is composed. The other entries have pages of their own: ' +
      '[`/session` and `/testing`](headless.md), [`/react`](frameworks.md#react) and [`/gateway`](gateway.md).',
    ...analysis.elements.flatMap(section),
    ...types(analysis),
  ].join('\n\n');
  return format(text, { ...(await resolveConfig(REFERENCE)), filepath: REFERENCE });
}
