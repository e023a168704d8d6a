import { execFile } from 'node:child_process';
import { chmod, cp, rm, writeFile } from 'node:fs/promises';
import { isAbsolute, resolve } from 'node:path';
import { promisify } from 'node:util';
import { buildDemo } from './scripts/build-demo.js';
import { writeManifest } from './scripts/manifest/main.js';
import { chunksByStage } from './scripts/rollup-chunks.js';
import {
  after,
  before,
  browserPlugins,
  bundleText,
  engineApart,
  onwarn,
  plainImports,
  sourcePlugins,
} from './scripts/rollup-plugins.js';

const entries = (...names) => Object.fromEntries(names.map((n) => [n, `src/entries/${n}.ts`]));
const isDependency = (id) => !/^[.\0]|^src\//.test(id) && !isAbsolute(id);

const target = (dir, options) => ({
  onwarn,
  preserveEntrySignatures: 'allow-extension',
  ...options,
  output: {
    dir,
    chunkFileNames: '[name]-[hash].js',
    banner: ({ name }) => (name === 'react' ? "'use client';" : ''),
  },
});

/** The declarations take longest, so `tsc` runs beside all the bundles. */
let declarations;

async function start() {
  await rm('dist', { recursive: true, force: true });
  const tsc = ['node_modules/typescript/bin/tsc', '--project', 'tsconfig.types.json'];
  declarations = promisify(execFile)(process.execPath, tsc);
}

/** The files that a page may have to serve itself. */
async function writeStandaloneFiles() {
  const worker = await bundleText(resolve('src/sidecar-worker/worker.ts'));
  await writeFile('dist/cdn/sidecar-worker.js', worker);
  await cp('src/apps/oauth-callback.html', 'dist/cdn/oauth-callback.html');
  const relay = await bundleText(resolve('src/sandbox/page.ts'));
  await writeFile(
    'dist/cdn/sandbox.html',
    `<!doctype html><meta charset="utf-8"><title>MCP App sandbox</title><body><script>${relay}</script>`,
  );
}

export default [
  // ES modules that import their dependencies, with their types and the custom elements manifest.
  target('dist/lib', {
    input: {
      ...entries('index', 'elements', 'session', 'testing', 'react', 'gateway', 'cli'),
      shim: 'src/gateway/tunnel/shim.ts',
    },
    external: isDependency,
    plugins: [
      before(start),
      ...sourcePlugins(),
      plainImports,
      after(() => Promise.all([chmod('dist/lib/cli.js', 0o755), writeManifest()])),
    ],
  }),

  // ES modules that need nothing else, for a script tag.
  target('dist/cdn', {
    input: { 'acp-elements': 'src/entries/index.ts', ...entries('elements', 'session', 'testing') },
    makeAbsoluteExternalsRelative: false,
    plugins: [engineApart, chunksByStage(), ...browserPlugins(), after(writeStandaloneFiles)],
  }),
  target('dist/cdn', {
    input: { 'sidecar-engine': 'src/sidecar-worker/engine.ts' },
    plugins: [...browserPlugins(), after(() => Promise.all([buildDemo(bundleText), declarations]))],
  }),
];
