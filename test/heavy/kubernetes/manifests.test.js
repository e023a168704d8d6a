import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, it } from 'node:test';
import { promisify } from 'node:util';
import { tempFolder } from '../../fixtures/gateway/harness.js';
import { freePort } from '../../support/postgres.js';
import { until } from '../../support/until.js';

const folder = tempFolder();
const file = (name) => join(folder, name);
// Nothing of the developer's own clusters or of Docker is in reach.
const env = {
  PATH: process.env.PATH,
  HOME: folder,
  KUBECONFIG: file('kubeconfig'),
  DOCKER_HOST: `unix://${file('no-docker.sock')}`,
};
const run = (program, args, more) =>
  promisify(execFile)(program, args, { env: { ...env, ...more } });
const kubectl = (line) => run('kubectl', ['-n', 'acp-elements', ...line.split(' ')]);
const get = async (what) => JSON.parse((await kubectl(`get ${what} -o json`)).stdout);
const servers = [];

function start(program, flags) {
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  servers.push(spawn(program, args, { env, cwd: folder, stdio: 'ignore' }));
}

before(async () => {
  const [etcd, peer, port] = [await freePort(), await freePort(), await freePort()];
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  writeFileSync(file('key.pem'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
  writeFileSync(file('tokens.csv'), `${token},admin,admin,system:masters\n`);
  const cluster = {
    server: `https://127.0.0.1:${port}`,
    'certificate-authority': file('apiserver.crt'),
  };
  const kubeconfig = {
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user: { token } }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  };
  writeFileSync(env.KUBECONFIG, JSON.stringify(kubeconfig));
  start('etcd', {
    'data-dir': file('etcd'),
    'listen-client-urls': `http://127.0.0.1:${etcd}`,
    'advertise-client-urls': `http://127.0.0.1:${etcd}`,
    'listen-peer-urls': `http://127.0.0.1:${peer}`,
    'initial-advertise-peer-urls': `http://127.0.0.1:${peer}`,
    'initial-cluster': `default=http://127.0.0.1:${peer}`,
  });
  start('kube-apiserver', {
    'etcd-servers': `http://127.0.0.1:${etcd}`,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'secure-port': port,
    'cert-dir': folder,
    'token-auth-file': file('tokens.csv'),
    'authorization-mode': 'RBAC',
    'service-cluster-ip-range': '10.96.0.0/24',
    'service-account-issuer': 'https://127.0.0.1',
    'service-account-key-file': file('key.pem'),
    'service-account-signing-key-file': file('key.pem'),
  });
  await until(() => kubectl('get --raw /readyz').catch(() => false), 'kube-apiserver', 180_000);
  start('kube-controller-manager', {
    kubeconfig: env.KUBECONFIG,
    'secure-port': 0,
    'leader-elect': false,
    controllers: 'deployment,replicaset,serviceaccount,disruption,horizontalpodautoscaling',
  });
  await kubectl('create namespace acp-elements');
});

after(() => Promise.all(servers.map((server) => server.kill('SIGKILL') && once(server, 'exit'))));

const podsWhere = (test, count) =>
  until(
    async () => {
      const pods = (await get('pods')).items.filter(test);
      return pods.length >= count && pods;
    },
    `${count} pods`,
    120_000,
  );

it('applies with no warning, and makes three pods that pass the restricted standard', async () => {
  await kubectl('label namespace acp-elements pod-security.kubernetes.io/enforce=restricted');
  await kubectl('create secret generic gateway-secrets --from-literal=ACP_ELEMENTS_TOKEN=t');
  assert.equal((await kubectl('apply --validate=strict -k deploy')).stderr, '');

  const [{ spec, metadata }] = await podsWhere(() => true, 3);
  const [gateway] = spec.containers;
  assert.deepEqual((await get('service/gateway')).spec.selector, { app: metadata.labels.app });
  await until(async () => (await get('pdb/gateway')).status.expectedPods === 3);
  const volume = (name) => spec.volumes.find((one) => one.name === name);
  const claim = await get(`pvc/${volume('shared').persistentVolumeClaim.claimName}`);
  assert.deepEqual(claim.spec.accessModes, ['ReadWriteMany']);
  await get(`configmap/${gateway.envFrom[0].configMapRef.name}`);
  const { data } = await get(`configmap/${volume('config').configMap.name}`);
  const [, drainMs] = /"drainMs": (\d+)/.exec(data['gateway.jsonc']);
  assert.ok(drainMs / 1000 + 30 <= spec.terminationGracePeriodSeconds);
});

it('makes pods for the sandbox with its patch', async () => {
  cpSync('deploy', file('deploy'), { recursive: true });
  const kustomization = file('deploy/kustomization.yaml');
  writeFileSync(kustomization, readFileSync(kustomization, 'utf8').replace('# patches', 'patches'));
  await kubectl('label namespace acp-elements pod-security.kubernetes.io/enforce-');
  assert.equal((await kubectl(`apply --validate=strict -k ${file('deploy')}`)).stderr, '');
  const [{ spec }] = await podsWhere((pod) => pod.spec.hostUsers === false, 1);
  const { procMount, capabilities, privileged } = spec.containers[0].securityContext;
  assert.deepEqual(
    [procMount, capabilities, privileged],
    ['Unmasked', { drop: ['ALL'] }, undefined],
  );
});

it('has a Compose file that Compose reads, and that asks for its secrets', async () => {
  const args = ['-f', 'deploy/compose.yaml', 'config', '--format', 'json'];
  await assert.rejects(run('docker-compose', args), /ACP_ELEMENTS_TOKEN|POSTGRES_PASSWORD/);
  const secrets = { ACP_ELEMENTS_TOKEN: 't', POSTGRES_PASSWORD: 'p' };
  const { gateway } = JSON.parse((await run('docker-compose', args, secrets)).stdout).services;
  assert.equal(gateway.deploy.replicas, 3);
  const needed = readFileSync('deploy/gateway.jsonc', 'utf8').match(/(?<=\$\{)\w+/g);
  assert.deepEqual(Object.keys(gateway.environment).sort(), needed.sort());
});
