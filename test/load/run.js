// `npm run test:load [-- --no-build] [memory] [hostile]`. Each part starts its own gateway on loopback.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { ensureBuild } from '../fixtures/gateway/built.js';

const PARTS = ['memory', 'hostile'];

const named = process.argv.slice(2).filter((word) => word !== '--no-build');
if (!named.every((name) => PARTS.includes(name))) {
  console.error(`The parts are: ${PARTS.join(', ')}.`);
  process.exit(2);
}
ensureBuild();
for (const part of named.length > 0 ? named : PARTS) {
  const file = fileURLToPath(new URL(`${part}.js`, import.meta.url));
  if (spawnSync(process.execPath, [file], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
