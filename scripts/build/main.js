import { execFile } from 'node:child_process';
import { chmod, cp, rm, writeFile } from 'node:fs/promises';
import { isAbsolute, resolve } from 'node:path';
import { promisify } from 'node:util';
import { rollup } from 'rollup';
import { writeManifest } from '../manifest/main.js';
import {
  browserPlugins,
  bundleText,
  engineApart,
  onwarn,
  plainImports,
  sourcePlugins,
} from './plugins.js';
import * as targets from './targets.js';
import { trim } from './trim.js';

const external = (id) => !/^[.\0]|^(src|demo)\//.test(id) && !isAbsolute(id);

async function write(dir, options) {
  const bundle = await rollup({ onwarn, preserveEntrySignatures: 'allow-extension', ...options });
  const banner = ({ name }) => (name === 'react' ? "'use client';" : '');
  await bundle.write({ dir, banner, chunkFileNames: '[name]-[hash].js' });
}

async function bundles() {
  await write('dist/lib', {
    input: targets.lib,
    external,
    plugins: [...sourcePlugins(), plainImports],
  });
  await chmod('dist/lib/cli.js', 0o755);

  await write('dist/cdn', {
    input: targets.cdn,
    makeAbsoluteExternalsRelative: false,
    plugins: [engineApart, trim, ...browserPlugins()],
  });
  await write('dist/cdn', {
    input: { 'sidecar-engine': targets.engine },
    plugins: browserPlugins(),
  });
  await writeFile('dist/cdn/sidecar-worker.js', await bundleText(resolve(targets.worker)));
  const relay = await bundleText(resolve(targets.sandboxPage));
  await writeFile('dist/cdn/sandbox.html', targets.sandboxHtml(relay));

  await write('dist/demo', { input: targets.demo, external, plugins: sourcePlugins() });
  await cp('demo/page', 'dist/demo/page', { recursive: true });
}

const types = () =>
  promisify(execFile)(process.execPath, [
    'node_modules/typescript/bin/tsc',
    '--project',
    'tsconfig.types.json',
  ]);

await rm('dist', { recursive: true, force: true });
await Promise.all([bundles(), types(), writeManifest()]);
