// `npm run test:examples [-- NAME…]`: uses the packed package as its users do, outside the checkout.
import { after, test } from 'node:test';
import { checks as frameworks } from './frameworks.js';
import { checks as mermaid } from './mermaid.js';
import { checks as ofPackage } from './package.js';
import { checks as scriptTag } from './script-tag.js';
import { openWorkshop } from './workshop.js';

const checks = { ...ofPackage, ...scriptTag, ...frameworks, ...mermaid };

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(checks, name));
if (unknown) {
  console.error(`There is no check "${unknown}". Choose from: ${Object.keys(checks).join(', ')}.`);
  process.exit(2);
}

const cleanups = [];
const shop = await openWorkshop((cleanup) => cleanups.unshift(cleanup)).catch(async (error) => {
  await cleanUp();
  throw error;
});

async function cleanUp() {
  for (const cleanup of cleanups.splice(0)) await cleanup();
}

after(cleanUp);
process.once('SIGINT', () => cleanUp().finally(() => process.exit(130)));
for (const name of asked.length > 0 ? asked : Object.keys(checks)) {
  test(name, (t) => checks[name](shop, t));
}
