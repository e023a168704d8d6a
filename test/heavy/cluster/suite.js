// Gateways that share a PostgreSQL database, which each test file starts in a temporary folder.
import { delimiter, dirname } from 'node:path';
import { postgresFolder } from '../../support/postgres.js';
import { requireProgram } from '../../support/requirements.js';

export default function () {
  postgresFolder();
  const nginx = requireProgram(['nginx'], 'nginx');
  return { env: { PATH: `${process.env.PATH}${delimiter}${dirname(nginx)}` } };
}
