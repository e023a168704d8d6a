// The long run. Each property gets FUZZ_SECONDS, from a new seed unless FUZZ_SEED repeats one.
import { randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { choose } from '../../support/requirements.js';

export default function (names) {
  const { FUZZ_SECONDS = '30', FUZZ_SEED = String(randomInt(2 ** 31)) } = process.env;
  const all = readdirSync('test/unit', { recursive: true }).filter((f) => f.endsWith('.fuzz.js'));
  const parserOf = (file) => basename(file, '.fuzz.js');
  const parsers = choose(names, all.map(parserOf));
  console.log(`FUZZ_SEED=${FUZZ_SEED} FUZZ_SECONDS=${FUZZ_SECONDS}`);
  const files = all.filter((f) => parsers.includes(parserOf(f))).map((f) => join('test/unit', f));
  return { files, env: { FUZZ_SECONDS, FUZZ_SEED } };
}
