import { measureSizes } from '../../scripts/size.js';

export default async function* size() {
  for (const { what, kB, limit, aim, files } of await measureSizes()) {
    yield { what, value: kB, unit: ' kB', limit, aim, figures: `${files.length} files` };
  }
}
