import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createElement as h } from 'react';
import { renderToString } from 'react-dom/server';
import {
  AcpSession,
  usePermissions,
  useSession,
  useToolCalls,
} from '../../../src/entries/react.ts';
import { createClient } from '../../../src/entries/session.ts';
import { createMockAgent } from '../../../src/entries/testing.ts';

test('a wrapper renders on a server, with its children and without its token', () => {
  const props = { id: 'chat', token: 'secret', tools: [], onAcpError: () => {} };
  assert.equal(
    renderToString(h(AcpSession, props, h('button', { slot: 'starters' }, 'Hello'))),
    '<acp-session id="chat"><button slot="starters">Hello</button></acp-session>',
  );
});

test('on a server the hooks report nothing, so that hydration agrees', async (t) => {
  const client = createClient({ agent: createMockAgent((turn) => turn.tool({ title: 'Read' })) });
  t.after(() => client.close());
  const session = await client.newSession();
  await session.prompt('Go');
  const Probe = () =>
    JSON.stringify([useSession(session), useToolCalls(client), usePermissions(session).requests]);
  assert.equal(renderToString(h(Probe)), '[null,[],[]]');
});
