// The gateway of hostile.js, on a port of its own and mounted on an Express site. A token names its user.
import { once } from 'node:events';
import express from 'express';
import { createGateway } from '../../../dist/lib/gateway.js';

const BAD_USERS = { number: { id: 7 }, true: true, empty: {} };

process.on('disconnect', () => process.exit());
const [config] = await once(process, 'message');
const gateway = createGateway({
  ...config,
  host: '127.0.0.1',
  port: 0,
  authenticate: (_, token) => token && (BAD_USERS[token] ?? { id: token }),
});
const site = express().use(gateway.handle).listen(0, '127.0.0.1').on('upgrade', gateway.upgrade);
await once(site, 'listening');
process.send({ port: Number(new URL(await gateway.listen()).port), sitePort: site.address().port });

let peakHeap = 0;
setInterval(() => (peakHeap = Math.max(peakHeap, process.memoryUsage().heapUsed)), 500);
await once(process, 'message');
await gateway.close();
process.send({ peakHeap }, () => process.exit());
