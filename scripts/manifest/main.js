import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { analyze } from './analyze.js';
import { vscodeCss, vscodeHtml, webTypes } from './editors.js';
import { frameworkTypes } from './frameworks.js';

/** Writes the custom-elements manifest, and the editor data and framework types that come from it. */
export async function writeManifest(dist = 'dist') {
  const analysis = analyze();
  const json = (value) => JSON.stringify(value, null, 2);
  const files = [
    ['custom-elements.json', json(analysis.manifest)],
    [
      'web-types.json',
      json(webTypes(analysis, JSON.parse(await readFile('package.json', 'utf8')))),
    ],
    ['vscode.html-custom-data.json', json(vscodeHtml(analysis))],
    ['vscode.css-custom-data.json', json(vscodeCss(analysis))],
    ...Object.entries(frameworkTypes(analysis)).map(([name, text]) => [`frameworks/${name}`, text]),
  ];
  for (const [name, text] of files) {
    await mkdir(dirname(join(dist, name)), { recursive: true });
    await writeFile(join(dist, name), text);
  }
}
