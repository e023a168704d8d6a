// Runs every `*.fuzz.js` of this folder in one process, so that the sources compile once.
import { readdirSync } from 'node:fs';
import { describe } from 'node:test';

for (const file of readdirSync(new URL('.', import.meta.url)).sort()) {
  if (file.endsWith('.fuzz.js')) describe(file, () => import(`./${file}`));
}
