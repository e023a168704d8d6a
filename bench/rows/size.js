import { measureSizes } from '../../scripts/size.js';

export default async function* size(lab) {
  for (const { what, kB, limit, aim, files } of await measureSizes(lab.browser)) {
    yield { what, value: kB, unit: ' kB', limit, aim, figures: `${files.length} files` };
  }
}
