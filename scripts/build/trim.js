// Takes out of the browser build what tree-shaking cannot see is unused. Where a pattern stops
// matching after an upgrade, the build only grows or starts slower, and `npm run bench` says so.
import { minify } from 'terser';

const CUTS = [
  // Every Zod schema can turn itself into JSON Schema. The ACP SDK only parses.
  [/zod\/v4\/classic\/schemas\.js$/, /^ *inst\._zod\.processJSONSchema = .*;$/gm, ''],
  [/zod\/v4\/classic\/schemas\.js$/, /create(Standard|To)JSONSchemaMethod\([^)]*\)/g, '(void 0)'],
  // The ACP SDK makes its 200 schemas as it loads, in one long task. A chat uses a few.
  [
    /sdk\/dist\/v1\/schema\/zod\.gen\.js$/,
    /^export const (z\w+) = (.*?);$/gms,
    'export const $1 = /* @__PURE__ */ z.lazy(() => $2);',
  ],
  // The transcript uses marked's lexer alone; its ready-made instance holds on to the renderer.
  [
    /marked\.esm\.js$/,
    /var (\w+)=new \w+;function \w+\(\w+,\w+\)\{return \1\.parse\(.*export\{.*?(\w+ as Lexer).*?\};/s,
    'export{$2};',
  ],
];

/** Lit's style sheets are strings, which no minifier enters. */
const squeezeStyles = (code) =>
  code.replace(/\bcss`[^`]*`/g, (sheet) =>
    sheet
      .replace(/\/\*.*?\*\//gs, '')
      .replace(/\s+/g, ' ')
      .replace(/(?<=[{};:,]) | (?=[{}])/g, ''),
  );

export const trim = {
  name: 'trim',
  transform(source, id) {
    const path = id.replaceAll('\\', '/');
    const code = CUTS.reduce(
      (text, [file, pattern, rest]) => (file.test(path) ? text.replace(pattern, rest) : text),
      path.endsWith('.ts') ? squeezeStyles(source) : source,
    );
    return code === source ? null : { code, map: null };
  },
  // A few percent below esbuild's minifier, and too slow to spend on the Worker or the grammars.
  renderChunk: {
    order: 'post',
    handler: (code, { moduleIds }) =>
      moduleIds.some((id) => /highlight\.js|\?inline$/.test(id))
        ? null
        : minify(code, { module: true }),
  },
};
