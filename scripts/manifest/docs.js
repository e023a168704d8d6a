// `npm run docs`: brings the element reference up to date.
import { writeFile } from 'node:fs/promises';
import { analyze } from './analyze.js';
import { reference, REFERENCE } from './reference.js';

await writeFile(REFERENCE, await reference(analyze()));
