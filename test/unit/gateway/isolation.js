// What needs no bubblewrap. test/heavy/sandbox has the rest.
import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { describe, it } from 'node:test';
import { createGateway } from '../../../src/entries/gateway.ts';
import { arrange } from '../../../src/gateway/isolation/mounts.ts';
import { maskStream, secretsIn } from '../../../src/gateway/isolation/secret-mask.ts';
import { tempFolder } from '../../fixtures/gateway/harness.js';

describe('the agent sandbox', () => {
  it('stops the gateway where it cannot work', () => {
    const { PATH } = process.env;
    process.env.PATH = tempFolder();
    try {
      assert.throws(
        () => createGateway({ sandbox: true, dataDir: tempFolder() }),
        ({ problem }) =>
          problem.code === 'sandbox-unavailable' && /bwrap|Linux/.test(problem.message),
      );
    } finally {
      process.env.PATH = PATH;
    }
  });

  it('names the key of a bad setting', () => {
    const endpoint = (changes) => ({
      endpoints: { URL: { url: 'https://a.example', ...changes } },
    });
    const cases = [
      [{ reed: [] }, /sandbox\.reed: unknown key/],
      [{ read: ['/no/such'] }, /sandbox\.read\[0\]: there is no/],
      [endpoint({ url: 'a.example' }), /sandbox\.endpoints\.URL\.url/],
      [endpoint({ headers: { key: 'two\nlines' } }), /headers\.key: must be one line/],
      ['yes', /sandbox: expected object/],
    ];
    for (const [sandbox, fault] of cases) assert.throws(() => createGateway({ sandbox }), fault);
  });

  it(
    'keeps covers in place, and adds none that nothing needs',
    { skip: process.platform === 'win32' },
    () => {
      const parse = (line) => ({ kind: line.split(' ')[0], path: line.split(' ')[1] });
      const wanted = [
        ...['no-file /work/etc/conf', 'no-folder /var/data', 'write /work', 'write /tmp/a/b'],
        ...['scratch /tmp', 'system /usr', 'read /usr/src/app/lib', 'link /usr/bin/node'],
      ];
      const mounts = arrange(wanted.map(parse), ['/usr/src/app', '/work/sub']);
      assert.deepEqual(
        mounts.map(({ kind, path }) => `${kind} ${path}`),
        [
          ...['scratch /tmp', 'system /usr', 'write /work', 'no-folder /tmp/a', 'write /tmp/a/b'],
          ...[
            'no-folder /usr/src/app',
            'write /work/etc',
            'no-file /work/etc/conf',
            'read /usr/src/app/lib',
          ],
        ],
      );
    },
  );

  it('masks a secret wherever the chunks divide it', async () => {
    const secrets = secretsIn({ Authorization: 'Bearer sk-sk-123', 'api-version': '2023-06-01' });
    const body = Buffer.from('é sk-sk-sk-123sk-sk-123 2023-06-01 sk-');
    for (let size = 1; size <= body.length; size++) {
      const chunks = [];
      for (let at = 0; at < body.length; at += size) chunks.push(body.subarray(at, at + size));
      const masked = await text(Readable.from(chunks).pipe(maskStream(secrets)));
      assert.equal(masked, `é sk-${'*'.repeat(18)} 2023-06-01 sk-`);
    }
  });
});
