// The long run. Each property gets FUZZ_SECONDS, from a new seed unless FUZZ_SEED repeats one.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { install } from '../../scripts/install.js';

install(process.cwd());
const env = { FUZZ_SECONDS: '30', FUZZ_SEED: String(randomInt(2 ** 31)), ...process.env };
const parsers = process.argv.slice(2).map((name) => `test/fuzz/${name}.fuzz.js`);
const files = parsers.length > 0 ? parsers : ['test/fuzz/fuzz.test.js'];
console.log(`FUZZ_SEED=${env.FUZZ_SEED} FUZZ_SECONDS=${env.FUZZ_SECONDS}`);
const args = ['--import=tsx', '--test', '--test-reporter=spec', ...files];
process.exit(spawnSync(process.execPath, args, { stdio: 'inherit', env }).status ?? 1);
