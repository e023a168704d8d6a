import { slug } from './slug.js';

const CASES = { 'Hello, world!': 'hello-world', 'Crème brûlée': 'creme-brulee' };

for (const [title, wanted] of Object.entries(CASES)) {
  const got = slug(title);
  console.log(got === wanted ? `ok    ${title}` : `FAIL  ${title}: "${got}", not "${wanted}"`);
  if (got !== wanted) process.exitCode = 1;
}
