import { after, test } from 'node:test';
import { choose } from '../../support/requirements.js';
import { checks as frameworks } from './frameworks.js';
import { checks as mermaid } from './mermaid.js';
import { checks as ofPackage } from './package.js';
import { checks as scriptTag } from './script-tag.js';
import { openWorkshop } from './workshop.js';

const checks = { ...ofPackage, ...scriptTag, ...frameworks, ...mermaid };

const asked = choose(process.env.CHECKS?.match(/[^,]+/g) ?? [], Object.keys(checks));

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
for (const name of asked) {
  test(name, (t) => checks[name](shop, t));
}
