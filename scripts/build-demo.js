// Makes dist/demo. Its programs are bundled whole, so that no user installs the demo's packages.
import { build } from 'esbuild';
import { cp, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';

const OUT = 'dist/demo';
/** Each reads its App from the file beside it. */
const OFFICIAL = { basic: 'basic-vanillajs', budget: 'budget-allocator' };
const REQUIRE = `import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);`;

const inline = (bundleText) => ({
  name: 'inline',
  setup(builder) {
    builder.onResolve({ filter: /\?inline$/ }, ({ path, importer }) => ({
      path: resolve(dirname(importer), path.replace('?inline', '')),
      namespace: 'inline',
    }));
    builder.onLoad({ filter: /./, namespace: 'inline' }, async ({ path }) => ({
      contents: await bundleText(path),
      loader: 'text',
    }));
  },
});

async function noticeOf(folder) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json')));
  const file = (await readdir(folder)).find((one) => /^licen[cs]e/i.test(one));
  return `${name} ${version} (${license})\n\n${file ? await readFile(join(folder, file)) : ''}`;
}

/** `bundleText` gives the text of a file that is imported with `?inline`. */
export async function buildDemo(bundleText) {
  const official = Object.keys(OFFICIAL).map((name) => [
    `${name}/server`,
    `demo/official/${name}.ts`,
  ]);
  const { metafile } = await build({
    entryPoints: {
      main: 'demo/main.ts',
      agent: 'demo/agent/main.ts',
      board: 'demo/board/server.ts',
      ...Object.fromEntries(official),
    },
    outdir: OUT,
    bundle: true,
    minify: true,
    keepNames: true,
    metafile: true,
    platform: 'node',
    target: 'node20',
    format: 'esm',
    external: ['acp-elements/*'],
    // Without the project's `paths`, which would bundle the gateway's source.
    tsconfigRaw: {},
    banner: { js: REQUIRE },
    plugins: [inline(bundleText)],
  });
  await cp('demo/page', join(OUT, 'page'), { recursive: true });
  for (const [name, example] of Object.entries(OFFICIAL)) {
    const app = `node_modules/@modelcontextprotocol/server-${example}/dist/mcp-app.html`;
    await cp(app, join(OUT, name, 'mcp-app.html'));
  }
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = await Promise.all([...new Set(folders)].sort().map(noticeOf));
  await writeFile(join(OUT, 'LICENSES.txt'), notices.join('\n\n'));
}
