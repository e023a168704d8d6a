// Completion and hover text for HTML and CSS, in the formats of VS Code and of JetBrains IDEs.
import { propertiesOf, typeNames } from './analyze.js';
import { declarationOf } from './declarations.js';

/** The values of an attribute whose type is a choice of strings, in place or behind one of our aliases. */
function valuesOf({ type }, path) {
  const aliases = typeNames(type.text).map(
    (name) => /^export type \w+ =([^;]*);$/.exec(declarationOf(name, path)?.getText() ?? '')?.[1],
  );
  const text = [type.text, ...aliases].join();
  return [...text.matchAll(/'([\w-]+)'/g)].map(([, value]) => value);
}

const described = ({ name, description }) => ({ name, description });

export function vscodeHtml({ elements, pathOf }) {
  const tags = elements.map((element) => ({
    name: element.tagName,
    description: element.description,
    attributes: element.attributes.map((attribute) => ({
      ...described(attribute),
      values: valuesOf(attribute, pathOf(element)).map((name) => ({ name })),
    })),
  }));
  return { version: 1.1, tags };
}

export function vscodeCss({ elements }) {
  return { version: 1.1, properties: elements.flatMap((e) => e.cssProperties).map(described) };
}

export function webTypes({ elements, pathOf }, { name, version }) {
  const typed = (member) => ({ ...described(member), type: member.type.text });
  const attribute = (one, element) => {
    const values = valuesOf(one, pathOf(element)).map((value) => `'${value}'`);
    const plain = one.type.text.startsWith('boolean') ? 'boolean' : 'string';
    return { ...described(one), value: { type: values.join(' | ') || plain } };
  };
  return {
    name,
    version,
    'description-markup': 'markdown',
    'js-types-syntax': 'typescript',
    contributions: {
      html: {
        elements: elements.map((element) => ({
          name: element.tagName,
          description: element.description,
          attributes: element.attributes.map((one) => attribute(one, element)),
          slots: element.slots.map(described),
          js: { properties: propertiesOf(element).map(typed), events: element.events.map(typed) },
          css: { parts: element.cssParts.map(described) },
        })),
      },
      css: { properties: vscodeCss({ elements }).properties },
    },
  };
}
