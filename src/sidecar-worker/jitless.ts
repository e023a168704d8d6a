import { config } from 'zod/v4/core';

// Zod otherwise tries `eval` as each schema is made, which a strict CSP reports as a violation.
config({ jitless: true });
