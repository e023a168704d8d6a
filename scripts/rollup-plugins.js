import commonjs from '@rollup/plugin-commonjs';
import json from '@rollup/plugin-json';
import { nodeResolve } from '@rollup/plugin-node-resolve';
import { build } from 'esbuild';
import { dirname, resolve } from 'node:path';
import { rollup } from 'rollup';
import esbuild from 'rollup-plugin-esbuild';
import { minifySync } from 'vite';

const SUFFIX = '?inline';
const bundles = new Map();

/** Warnings about dependencies are not ours to mend; an import that does not resolve is an error. */
export function onwarn(warning, warn) {
  if (warning.code === 'UNRESOLVED_IMPORT') throw new Error(warning.message);
  if (![warning.id, ...(warning.ids ?? [])].join().includes('node_modules')) warn(warning);
}

/** One self-contained script or style sheet, as minified text. */
export function bundleText(file) {
  if (!bundles.has(file)) bundles.set(file, file.endsWith('.css') ? styles(file) : script(file));
  return bundles.get(file);
}

async function styles(file) {
  const result = await build({ entryPoints: [file], bundle: true, minify: true, write: false });
  return result.outputFiles[0].text;
}

async function script(file) {
  const bundle = await rollup({ input: file, plugins: browserPlugins(), onwarn });
  const { output } = await bundle.generate({ format: 'iife', inlineDynamicImports: true });
  return output[0].code;
}

/** Serves `import text from './file.ts?inline'`. */
function inline() {
  return {
    name: 'inline',
    resolveId: (source, importer) =>
      source.endsWith(SUFFIX) ? `\0${resolve(dirname(importer), source)}` : null,
    async load(id) {
      if (!id.endsWith(SUFFIX)) return null;
      return `export default ${JSON.stringify(await bundleText(id.slice(1, -SUFFIX.length)))};`;
    },
  };
}

/** Keeps each `import()` bare. Vite 5 miscompiles the `.then()` that Rollup adds to one of a shared chunk. */
export const plainImports = {
  name: 'plain-imports',
  moduleParsed({ dynamicallyImportedIdResolutions }) {
    for (const { id, external } of dynamicallyImportedIdResolutions) {
      if (external || id.startsWith('\0')) continue;
      this.emitFile({ type: 'chunk', id, preserveSignature: 'strict' });
    }
  },
};

/** The engine is bundled apart, or its share of Zod would join the chunk that every chat loads. */
export const engineApart = {
  name: 'engine-apart',
  resolveDynamicImport: (source) =>
    source === './engine.js' ? { id: './sidecar-engine.js', external: true } : null,
};

/** Runs `step` before a build starts, or after its files are written. */
export const before = (step) => ({ name: 'before', buildStart: step });
export const after = (step) => ({ name: 'after', writeBundle: step });

/** Lit's style sheets are strings, which no minifier enters. */
const minifyLitStyles = {
  name: 'minify-lit-styles',
  transform(source, id) {
    if (!id.endsWith('.ts')) return null;
    const code = source.replace(/\bcss`[^`]*`/g, (sheet) =>
      sheet
        .replace(/\/\*.*?\*\//gs, '')
        .replace(/\s+/g, ' ')
        .replace(/(?<=[{};:,]) | (?=[{}])/g, ''),
    );
    return { code, map: null };
  },
};

/** Oxc's output is a few percent smaller than esbuild's. */
const minify = {
  name: 'minify',
  renderChunk(source, { fileName }, { format }) {
    const { code, errors } = minifySync(fileName, source, {
      module: format === 'es',
      compress: { target: 'es2022' },
      codegen: { removeWhitespace: true, legalComments: 'eof' },
    });
    if (errors.length > 0) this.error(`${fileName} could not be minified: ${errors[0].message}`);
    return code;
  },
};

export const sourcePlugins = () => [inline(), esbuild({ target: 'es2022' }), json()];

export const browserPlugins = () => [
  minifyLitStyles,
  ...sourcePlugins(),
  nodeResolve({ browser: true, exportConditions: ['production'] }),
  commonjs(),
  minify,
];
