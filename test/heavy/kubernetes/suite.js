// The files in deploy/, given to a real control plane on loopback. No container runs.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { refuse } from '../../support/requirements.js';

const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl', 'docker-compose'];

export default function () {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const missing = PROGRAMS.find((name) => !folders.some((dir) => existsSync(join(dir, name))));
  if (missing) {
    refuse(
      `This suite needs ${missing} on PATH. conda-forge has all of its programs, in ` +
        'etcd, kubernetes-server, kubernetes-client and docker-compose.',
    );
  }
  return { offline: true };
}
