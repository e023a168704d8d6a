// What the build makes: each key is an output file's name, each value its source.
const entries = (...names) => Object.fromEntries(names.map((n) => [n, `src/entries/${n}.ts`]));

/** `dist/lib`: ES modules that import their dependencies. */
export const lib = {
  ...entries('index', 'elements', 'session', 'testing', 'react', 'gateway'),
  cli: 'src/entries/cli.ts',
  shim: 'src/gateway/tunnel/shim.ts',
};

/** `dist/cdn`: ES modules that need nothing else. */
export const cdn = {
  'acp-elements': 'src/entries/index.ts',
  ...entries('elements', 'session', 'testing'),
};

/** `dist/demo`: programs for Node, beside a copy of `demo/page`. */
export const demo = {
  main: 'demo/main.ts',
  agent: 'demo/agent/main.ts',
  board: 'demo/board/server.ts',
};

export const engine = 'src/sidecar-worker/engine.ts';
export const worker = 'src/sidecar-worker/worker.ts';
export const sandboxPage = 'src/sandbox/page.ts';

export const sandboxHtml = (script) =>
  `<!doctype html><meta charset="utf-8"><title>MCP App sandbox</title><body><script>${script}</script>`;
