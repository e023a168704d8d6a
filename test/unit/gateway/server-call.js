// Who starts an agent's call to a tool with no App: the gateway's sidecar, or the page's.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { sendOnce } from '../../../src/gateway/relay/single-run.ts';
import { ServerCall } from '../../../src/gateway/sidecar/server-call.ts';
import { SIGN_IN_REQUIRED } from '../../../src/mcp/oauth/types.ts';
import { CAPABILITIES_KEY, LOG_LEVEL_KEY, settle } from '../../../src/mcp/protocol.ts';
import { ProblemError } from '../../../src/transport/problem.ts';
import { gate } from '../../support/session.js';

/** `run(who)` is the server. The page tries twice, as it does after a sign-in. */
function call(_meta, run, { onPage = () => {}, event } = {}) {
  const request = { serverId: 's', method: 'tools/call', params: { name: 't', _meta } };
  const send = (who, { params }) => sendOnce(params, {}, () => run(who));
  const serverCall = new ServerCall(request, {
    record() {},
    sidecar: {
      handle: (asked, _, emit) =>
        settle(() => send('gateway', asked).finally(() => event && emit(event))),
    },
    async askPage(asked) {
      const first = send('page', asked);
      onPage();
      return { outcome: await settle(() => first.catch(() => send('page', asked))), isSure: true };
    },
  });
  serverCall.mayStartAlone = true;
  return serverCall.answer(request, { signal: new AbortController().signal, notify() {} });
}

describe('a call to a tool with no App', () => {
  for (const [what, meta, who] of [
    ['nothing', { [CAPABILITIES_KEY]: {} }, 'gateway'],
    ['questions', { [CAPABILITIES_KEY]: { elicitation: {} } }, 'page'],
    ['sampling requests', { [CAPABILITIES_KEY]: { sampling: {} } }, 'page'],
    ['log messages', { [LOG_LEVEL_KEY]: 'info' }, 'page'],
  ]) {
    it(`is started by the ${who} for an agent that takes ${what} from a server`, async () => {
      assert.deepEqual(await call(meta, async (by) => ({ by })), { result: { by: who } });
    });
  }

  it('is answered before the page has it, which then gets the same run', async () => {
    const [order, followed] = [[], gate()];
    const onPage = () => (order.push('page'), followed.open());
    await call({}, async (by) => (order.push(`run by ${by}`), {}), { onPage });
    order.push('agent');
    await followed;
    assert.deepEqual(order, ['run by gateway', 'agent', 'page']);
  });

  it('is answered only once the page has it, if its result embeds an App', async () => {
    const order = [];
    const options = { onPage: () => order.push('page'), event: { type: 'app-call' } };
    await call({}, async () => ({}), options).then(() => order.push('agent'));
    assert.deepEqual(order, ['page', 'agent']);
  });

  it('is made again by the page if a sign-in turns out to be needed after it has joined', async () => {
    const joined = gate();
    async function run(by) {
      if (by === 'page') return { by };
      await joined;
      throw new ProblemError({ code: SIGN_IN_REQUIRED, message: 'Sign in.', remedy: '' });
    }
    assert.deepEqual(await call({}, run, { onPage: joined.open }), { result: { by: 'page' } });
  });
});
