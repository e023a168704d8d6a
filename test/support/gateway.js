import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGateway } from '../../src/entries/gateway.ts';

/**
 * Starts a gateway from source on a free loopback port. Its `cwd` and `dataDir` are temporary
 * folders unless `options` names others. Set GATEWAY_LOG=debug to see its log.
 */
export async function startGateway(options = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'acp-gateway-')));
  const config = {
    cwd: mkdtempSync(join(folder, 'work-')),
    dataDir: join(folder, 'data'),
    logLevel: process.env.GATEWAY_LOG ?? 'silent',
    port: 0,
    ...options,
  };
  const gateway = createGateway(config);
  const url = await gateway.listen();
  return {
    url,
    acpUrl: `${url.replace('http', 'ws')}/acp`,
    token: gateway.token,
    disconnect: gateway.disconnect,
    cwd: config.cwd,
    dataDir: config.dataDir,
    async close() {
      await gateway.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
