import { build } from 'esbuild';
import { resolve } from 'node:path';

/** The build's `?inline` imports, for esbuild. */
export const inline = {
  name: 'inline',
  setup(bundler) {
    bundler.onResolve({ filter: /\?inline$/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path.replace('?inline', '')),
      namespace: 'inline',
    }));
    bundler.onLoad({ filter: /./, namespace: 'inline' }, async ({ path }) => ({
      contents: await bundle(path, { format: 'iife', minify: true }),
      loader: 'text',
    }));
  },
};

/** One browser script from a test or fixture, with the TypeScript source that it imports. */
export async function bundle(file, options) {
  const result = await build({
    entryPoints: [file],
    bundle: true,
    write: false,
    format: 'esm',
    target: 'es2022',
    external: ['/__web-dev-server__web-socket.js'],
    plugins: [inline],
    ...options,
  });
  return result.outputFiles[0].text;
}
