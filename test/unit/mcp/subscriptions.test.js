import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ResourceStream } from '../../../src/mcp/upstream/listen.ts';
import { Subscriptions } from '../../../src/mcp/upstream/subscriptions.ts';

test('a subscription past the limits is refused, and not sent', async () => {
  const sent = [];
  const subscriptions = new Subscriptions(async (_, uri) => sent.push(uri));
  const long = 'file:///'.padEnd(4097, 'a');
  await assert.rejects(subscriptions.add(long), /4096 characters/);
  await assert.rejects(new ResourceStream(assert.fail).set({}, long, true), /4096 characters/);
  for (let i = 0; i < 256; i++) await subscriptions.add(`file:///${i}`);
  await assert.rejects(subscriptions.add('file:///more'), /256 subscriptions/);
  await subscriptions.add('file:///0');
  assert.equal(sent.length, 256);
});
