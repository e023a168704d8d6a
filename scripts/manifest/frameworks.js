// Declarations that teach each framework's type checker our tags.
import { propertiesOf } from './analyze.js';

const field = (name, type, description) =>
  `  /** ${description.replaceAll('\n', ' ')} */\n  '${name}'?: ${type} | undefined;`;

const block = (name, lines) => `export interface ${name} {\n${lines.join('\n')}\n}`;

/** For each element: its attributes and settable properties, and its events. */
function shared(elements) {
  const blocks = elements.flatMap((element) => {
    const { name, attributes, events } = element;
    const settable = propertiesOf(element).filter(({ readonly }) => !readonly);
    const renamed = attributes.filter((attribute) => attribute.name !== attribute.fieldName);
    const props = [...settable, ...renamed].map((one) =>
      field(one.name, `${name}['${one.fieldName ?? one.name}']`, one.description),
    );
    const handlers = events.map((event) =>
      field(
        event.name,
        `((event: HTMLElementEventMap['${event.name}']) => void)`,
        event.description,
      ),
    );
    return [block(`${name}Props`, props), block(`${name}Events`, handlers)];
  });
  const classes = elements.map(({ name }) => name).join(', ');
  return `import type { ${classes} } from '../types/entries/elements.js';

export type { ${classes} };

export type Prefixed<Prefix extends string, Fields> = {
  [Name in keyof Fields as \`\${Prefix}\${Name & string}\`]: Fields[Name];
};

/** A framework's attributes for any element, with ours in place of those of the same name. */
export type With<Base, Own> = Own & { [Name in keyof Base as Exclude<Name, keyof Own>]: Base[Name] };

${blocks.join('\n\n')}
`;
}

const withEvents = (base, prefix) => (name) =>
  `Our.With<${base(name)}, Our.${name}Props & Our.Prefixed<'${prefix}', Our.${name}Events>>`;

const jsx = (tags) => `namespace JSX {\n    interface IntrinsicElements {\n${tags}\n    }\n  }`;

/** Each names the module to augment, what to add to it, and the type of one tag. */
const FRAMEWORKS = {
  react: {
    module: 'react',
    head: `import type { DetailedHTMLProps, HTMLAttributes } from 'react';`,
    body: jsx,
    tag: withEvents((name) => `DetailedHTMLProps<HTMLAttributes<Our.${name}>, Our.${name}>`, 'on'),
  },
  preact: {
    module: 'preact',
    head: `import type { HTMLAttributes } from 'preact';`,
    body: jsx,
    tag: withEvents((name) => `HTMLAttributes<Our.${name}>`, 'on'),
  },
  solid: {
    module: 'solid-js',
    head: `import type { JSX as Solid } from 'solid-js';`,
    body: jsx,
    tag: (name) =>
      `${withEvents(() => `Solid.HTMLAttributes<Our.${name}>`, 'on:')(name)} & Our.Prefixed<'prop:', Our.${name}Props>`,
  },
  svelte: {
    module: 'svelte/elements',
    head: `import type { HTMLAttributes } from 'svelte/elements';`,
    body: (tags) => `interface SvelteHTMLElements {\n${tags}\n  }`,
    tag: withEvents((name) => `HTMLAttributes<Our.${name}>`, 'on'),
  },
  vue: {
    module: 'vue',
    head: `import type { HTMLAttributes, PublicProps } from 'vue';

type PascalCase<Name> = Name extends \`\${infer Head}-\${infer Rest}\`
  ? \`\${Capitalize<Head>}\${PascalCase<Rest>}\`
  : Capitalize<Name & string>;

type Tag<Element, Props, Events> = new () => Element & {
  /** For the template's type checker alone: the element has no such property. */
  $props: PublicProps &
    Our.With<HTMLAttributes, Props & { [Name in keyof Events as \`on\${PascalCase<Name>}\`]: Events[Name] }>;
};`,
    body: (tags) => `interface GlobalComponents {\n${tags}\n  }`,
    tag: (name) => `Tag<Our.${name}, Our.${name}Props, Our.${name}Events>`,
  },
};

/** The declaration files, by name. */
export function frameworkTypes({ elements }) {
  const files = Object.entries(FRAMEWORKS).map(([file, { module, head, body, tag }]) => {
    const tags = elements.map(({ name, tagName }) => `      '${tagName}': ${tag(name)};`);
    const text = `import type * as Our from './shared.js';\n${head}\n
declare module '${module}' {\n  ${body(tags.join('\n'))}\n}\n`;
    return [`${file}.d.ts`, text];
  });
  return { 'shared.d.ts': shared(elements), ...Object.fromEntries(files) };
}
