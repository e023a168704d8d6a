// The demo's custom page with the real Mermaid. Its CDN address is answered from the npm package.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { visit } from './visit.js';
import { run } from './workshop.js';

async function mermaid(shop, t) {
  const source = await readFile('demo/page/custom/diagram.js', 'utf8');
  const [url, name, file] = /https:\S+\/(mermaid@[\d.]+)\/([^']+)/.exec(source);
  const tarball = (await run(`npm pack --silent ${name}`, shop.folder)).trim();
  await run(`tar -xzf ${tarball} package/${file}`, shop.folder);

  const page = await visit(shop, t, `${shop.gateway}/custom/`);
  const headers = { 'access-control-allow-origin': '*' };
  await page.route(url, (route) =>
    route.fulfill({ path: join(shop.folder, 'package', file), headers }),
  );
  await page.getByRole('button', { name: 'Map a route' }).click();
  await page.locator('.diagram > svg .node', { hasText: 'Coimbra' }).waitFor();
}

export const checks = { mermaid };
