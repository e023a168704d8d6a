// Measures the product in a real browser. `npm run bench -- stream app` runs only those rows.
import { execSync } from 'node:child_process';
import { cpus, loadavg, totalmem, type } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { install } from '../scripts/install.js';

const ROWS = [
  'size',
  'stream',
  'peers',
  'scaling',
  'history',
  'open',
  'start',
  'app',
  'tunnel',
  'heap',
  'growth',
  'ag-ui',
  'store',
  'cluster',
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'no-build': { type: 'boolean' },
    kb: { type: 'string', default: '100' },
    profile: { type: 'string' },
  },
});
const unknown = positionals.find((name) => !ROWS.includes(name));
if (unknown || !(values.kb > 0)) {
  console.error(
    unknown
      ? `No row is named "${unknown}". Choose from: ${ROWS.join(', ')}.`
      : '--kb takes a positive number.',
  );
  process.exit(2);
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
if (!values['no-build']) {
  install('.');
  execSync('npm run build', { stdio: 'inherit' });
}
install('bench');

const { startLab } = await import('./lab/lab.js');
const lab = await startLab({ kb: Number(values.kb), profile: values.profile });
const load = () => loadavg()[0].toFixed(1);
console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}, ` +
    `Node ${process.versions.node}, ${await lab.browser.version()}, load average ${load()}\n`,
);
console.log('| What | Result | Limit | Aim | Figures |\n|---|---|---|---|---|');

function print({ what, value, unit = '×', limit, aim, figures = '' }) {
  const show = (number, digits) =>
    number === undefined ? '' : `${Number(number.toFixed(digits))}${unit}`;
  const isOver = value > limit;
  if (isOver) process.exitCode = 1;
  const result = show(value, Math.abs(value) < 10 ? 2 : 1) + (isOver ? ' **over**' : '');
  console.log(`| ${what} | ${result} | ${show(limit, 2)} | ${show(aim, 2)} | ${figures} |`);
}

for (const name of positionals.length > 0 ? positionals : ROWS) {
  try {
    const { default: measure } = await import(`./rows/${name}.js`);
    for await (const result of measure(lab)) print(result);
  } catch (error) {
    console.error(`The row "${name}" failed:`, error);
    process.exitCode = 1;
  }
}
console.log(`\nLoad average ${load()}`);
await lab.close();
