// Runs the unit, browser and end-to-end suites against the current build.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { findChrome } from '../test/support/chrome.js';

const testsIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('.test.js'))
    .map((file) => join(folder, file));

const nodeTests = (folder) => [
  '--import=tsx',
  '--test',
  '--test-reporter=spec',
  '--test-concurrency=2',
  // A file that hangs fails by name, and the others still run.
  '--test-timeout=240000',
  ...testsIn(folder),
];

const suites = {
  unit: nodeTests('test/unit'),
  browser: ['node_modules/@web/test-runner/dist/bin.js'],
  e2e: nodeTests('test/e2e'),
};

const env = { ...process.env, CHROME_PATH: findChrome() };
const failed = Object.keys(suites).filter(
  (name) => spawnSync(process.execPath, suites[name], { stdio: 'inherit', env }).status !== 0,
);
if (failed.length > 0) {
  console.error(`Failed suites: ${failed.join(', ')}`);
  process.exit(1);
}
