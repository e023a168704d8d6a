import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';
import { noImportCycle } from './scripts/no-import-cycle.js';

/** Each folder of `src`, and the others that it may import. */
const LAYERS = {
  transport: [],
  sandbox: [],
  session: ['transport'],
  mcp: ['transport'],
  'sidecar-worker': ['transport', 'sandbox', 'mcp'],
  apps: ['transport', 'session', 'mcp', 'sidecar-worker'],
  testing: ['transport', 'session'],
  replay: ['transport', 'session', 'mcp', 'apps'],
  conversation: ['transport', 'session', 'mcp', 'apps', 'replay'],
  elements: [
    'transport',
    'session',
    'mcp',
    'sidecar-worker',
    'apps',
    'sandbox',
    'replay',
    'conversation',
  ],
  gateway: ['transport', 'session', 'mcp'],
  'ag-ui': ['transport', 'session', 'mcp', 'apps', 'gateway'],
  react: ['entries'],
};
const NODE_LAYERS = ['gateway', 'ag-ui'];
const HEADLESS_LAYERS = ['transport', 'session', 'mcp', 'testing', 'apps', 'replay'];

const restrict = (patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });

const layers = Object.entries(LAYERS).map(([layer, allowed]) => {
  const others = [...Object.keys(LAYERS), 'entries'].filter(
    (name) => name !== layer && !allowed.includes(name),
  );
  const patterns = [
    {
      regex: `^(\\.\\./)+(${others.join('|')})/`,
      message: `src/${layer} may import only: ${allowed.join(', ') || 'nothing of ours'}.`,
    },
  ];
  if (!NODE_LAYERS.includes(layer)) {
    patterns.push({ regex: '^node:', message: `src/${layer} runs in browsers.` });
  }
  return { files: [`src/${layer}/**`], rules: restrict(patterns) };
});

export default ts.config(
  { ignores: ['**/dist', '**/.cache', '**/.angular', '**/.vitepress/cache'] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  {
    files: ['src/**/*.ts', 'demo/**/*.ts'],
    plugins: { local: { rules: { 'no-import-cycle': noImportCycle } } },
    rules: {
      'local/no-import-cycle': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  ...layers,
  {
    files: HEADLESS_LAYERS.map((layer) => `src/${layer}/**`),
    rules: { 'no-restricted-globals': ['error', 'window', 'document', 'process', 'Buffer'] },
  },
  {
    files: ['demo/**', 'examples/**'],
    rules: restrict([{ regex: '^(\\.\\./)+src/', message: 'Use the public entries.' }]),
  },
  {
    files: ['test/browser/**'],
    languageOptions: { globals: globals.mocha },
    // Chai asserts with property reads.
    rules: { '@typescript-eslint/no-unused-expressions': 'off' },
  },
);
