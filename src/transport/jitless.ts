// Import this before an SDK. Zod tries `eval` as the SDK makes its schemas, and a strict CSP reports that.
import { config } from 'zod/v4/core';

const { jitless } = config();
config({ jitless: true });
// Every copy of Zod in the page shares the setting, so it is put back once the SDK's modules have run.
queueMicrotask(() => config({ jitless }));
