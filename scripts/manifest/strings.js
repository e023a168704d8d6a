// The elements' words, from the tables in the `strings.ts` files.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { parse } from './declarations.js';

const FOLDER = 'src/elements';

/** Each key with its English text, sorted by key. */
export function stringKeys() {
  return readdirSync(FOLDER, { recursive: true })
    .filter((file) => file.endsWith('strings.ts'))
    .flatMap((file) => parse(join(FOLDER, file)).statements.filter(ts.isVariableStatement))
    .flatMap(({ declarationList }) => declarationList.declarations[0].initializer?.properties ?? [])
    .map(({ name, initializer }) => [name.text, initializer.text])
    .sort(([a], [b]) => (a < b ? -1 : 1));
}
