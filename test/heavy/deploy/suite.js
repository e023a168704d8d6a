// The gateway behind nginx, configured as the deployment guide says.
import { delimiter, dirname } from 'node:path';
import { requireProgram } from '../../support/requirements.js';

export default function () {
  requireProgram(['openssl'], 'openssl');
  const nginx = requireProgram(['nginx'], 'nginx');
  return { env: { PATH: `${process.env.PATH}${delimiter}${dirname(nginx)}` } };
}
