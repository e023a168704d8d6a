// The official MCP conformance suite, against the sidecar as a client and as a server.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { install } from '../../../scripts/install.js';
import { refuse } from '../../support/requirements.js';

const here = fileURLToPath(new URL('.', import.meta.url));

/** The suite's CLI needs Node 22. The product runs on this Node all the same. */
function findNode() {
  if (process.env.CONFORMANCE_NODE) return process.env.CONFORMANCE_NODE;
  if (parseInt(process.versions.node) >= 22) return process.execPath;
  const prefix = join(here, '.cache', 'node');
  const node = join(prefix, 'bin', 'node');
  try {
    const create = ['create', '--yes', '--prefix', prefix, '--channel', 'conda-forge', 'nodejs=22'];
    if (!existsSync(node)) execFileSync('micromamba', create, { stdio: 'inherit' });
  } catch {
    refuse(
      'This suite needs Node 22: run it on that, name one in CONFORMANCE_NODE, or install micromamba.',
    );
  }
  return node;
}

export default function () {
  const env = { CONFORMANCE_NODE: findNode() };
  install(here);
  // Its mock servers listen on every interface.
  return { env, offline: true };
}
