import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { FileStore } from '../../../../src/gateway/store/files/file-store.js';
import { tempFolder } from '../../../fixtures/gateway/harness.js';
import { chunk, metadataOf, readAll, SCOPE, turnStart } from './contract.js';
import { fuzz, mutationsOf, textOf } from '../../../support/fuzz.js';

const RECORDS = [turnStart(1, 'Hello'), ...[...'abcdef'].map((text, i) => chunk(i + 2, text))];
const [RECORDS_FILE, METADATA_FILE] = [/\/\w+\.jsonl$/, /facts\.jsonl$/];

/** Changes the bytes of one file, and checks that every line that is still whole is served. */
async function survives(pattern, change) {
  const dataDir = tempFolder();
  const store = new FileStore(dataDir);
  try {
    const first = await store.create(SCOPE, metadataOf('s', { title: 'Hello' }));
    await first.write(RECORDS);
    await first.release();
    const paths = readdirSync(dataDir, { recursive: true }).map((name) => join(dataDir, name));
    const fileOf = (name) => paths.find((path) => name.test(path));
    writeFileSync(fileOf(pattern), change(readFileSync(fileOf(pattern))));
    const lines = readFileSync(fileOf(RECORDS_FILE), 'utf8').split('\n');
    // A version that damage has raised cannot be told from a newer gateway's.
    fc.pre(!/"version":(?!1[,}])/.test(readFileSync(fileOf(METADATA_FILE), 'utf8')));

    const { conversations } = await store.list(SCOPE, { limit: 5 });
    assert.deepEqual(
      conversations.map(({ sessionId }) => sessionId),
      ['s'],
    );
    const lease = await store.acquire(SCOPE, 's');
    await lease.write([chunk(lease.seq + 1, 'next')]);
    const read = await readAll(lease);
    assert.ok(read.every(({ seq }, index) => seq > (read[index - 1]?.seq ?? 0)));
    assert.ok(
      read.every(({ line, seq }) => JSON.parse(line).params._meta['acp-elements'].seq === seq),
    );
    assert.deepEqual(read.at(-1), chunk(lease.seq + 1, 'next'));
    const contentOf = ({ params }) => JSON.stringify(params.update ?? params.prompt);
    for (const record of RECORDS.filter(({ line }) => lines.includes(line))) {
      assert.ok(read.map(contentOf).includes(contentOf(record)), record.line);
    }
  } finally {
    await store.close();
    rmSync(dataDir, { recursive: true });
  }
}

const bytes = fc.oneof(
  fc.uint8Array({ maxLength: 20 }),
  textOf(['\n', '\r', '\0', '{}', 'null', '9', '"', '[', '-'], 5).map((text) => Buffer.from(text)),
);

fuzz(
  'a conversation is listed, opens and goes on, whatever bytes of a file are replaced',
  fc.asyncProperty(
    fc.constantFrom(RECORDS_FILE, METADATA_FILE),
    fc.noBias(fc.nat(2000)),
    fc.nat(400),
    bytes,
    (pattern, place, cut, added) =>
      survives(pattern, (old) => {
        const at = place % old.length;
        return Buffer.concat([old.subarray(0, at), added, old.subarray(at + cut)]);
      }),
  ),
  { runs: 50 },
);

fuzz(
  'the same holds for a record with any values',
  fc.asyncProperty(
    fc.oneof(...RECORDS.slice(0, 2).map(({ line }) => mutationsOf(JSON.parse(line)))),
    (record) => survives(RECORDS_FILE, (old) => `${JSON.stringify(record)}\n${old}`),
  ),
  { runs: 30 },
);

fuzz(
  'the same holds for metadata with any values',
  fc.asyncProperty(
    mutationsOf({ version: 1, ...metadataOf('s', { title: 'Hello' }), fence: 1 }),
    (metadata) => survives(METADATA_FILE, () => JSON.stringify(metadata)),
  ),
  { runs: 30 },
);
