// Runs every `*.fuzz.js` below this folder in one process, so that the sources compile once.
import { readdirSync } from 'node:fs';
import { describe } from 'node:test';

for (const file of readdirSync(new URL('.', import.meta.url), { recursive: true }).sort()) {
  if (file.endsWith('.fuzz.js')) describe(file, () => import(`./${file}`));
}
