import { expect } from '@open-wc/testing';
import { createAppHost } from '../../../src/apps/host.ts';
import { AppStorage } from '../../../src/apps/storage.ts';
import { StoredCalls } from '../../../src/apps/stored-calls.ts';
import { createClient } from '../../../src/session/client.ts';
import { createMockAgent } from '../../../src/testing/mock-agent.ts';
import { chartServer } from '../../fixtures/placement/chart-server.js';
import { when } from '../../support/session.js';
import { until } from '../../support/until.js';

describe('App storage', () => {
  const closers = [];
  afterEach(() => closers.splice(0).forEach((part) => part.close()));

  /** Each call of the returned function is one load of a page with the same agent behind it. */
  function site(storage, onCall) {
    const agent = createMockAgent(
      async (turn) => void (await turn.callTool('charts', 'show_chart', { city: 'Oslo' })),
    );
    return () => {
      const client = createClient({ agent });
      const apps = createAppHost({
        client,
        storage,
        servers: { charts: () => chartServer(onCall) },
      });
      closers.push(apps, client);
      return { client, apps };
    };
  }

  it('brings input, result and view state back without running the tool, until the conversation is deleted', async () => {
    let runs = 0;
    const load = site('reload', () => `run ${++runs}`);
    const stored = new AppStorage('reload');
    closers.push(stored);
    const first = load();
    const session = await first.client.newSession();
    await session.prompt('Go');
    first.apps.setViewState(first.apps.getSnapshot().calls[0].id, { zoom: 2 });
    await until(async () => (await stored.load(session.id))[0]?.viewState);

    const second = load();
    await second.client.loadSession(session.id);
    const call = await when(second.apps, ({ calls }) => calls[0]);
    expect(call).to.deep.equal({ ...first.apps.getSnapshot().calls[0], restored: true });
    expect(runs).to.equal(1);

    await second.client.deleteSession(session.id);
    await until(async () => (await stored.load(session.id)).length === 0);
  });

  it('drops the calls that were written longest ago when it is full', async () => {
    const storage = new AppStorage('bounded', { records: 3, bytes: 1000 });
    closers.push(storage);
    const ids = async () => (await storage.load('s')).map(({ id }) => id).join('');
    for (const id of 'abcad') await storage.save('s', { id });
    expect(await ids()).to.equal('acd');
    await storage.save('s', { id: 'e', result: 'x'.repeat(965) });
    await storage.save('s', { id: 'f', result: 'x'.repeat(2000) });
    expect(await ids()).to.equal('de');
  });

  it('keeps users apart, and gives calls that name no user to the conversation that made them', async () => {
    const earlier = new AppStorage('users');
    const [ada, bob] = ['ada', 'bob'].map(
      (user) => new StoredCalls(() => 'users', { getSnapshot: () => ({ gateway: { user } }) }),
    );
    closers.push(earlier, ada, bob);
    const about = (city) => {
      const toolCalls = city ? [{ toolCallId: 'call-1', input: { city } }] : [];
      return { id: '1', getSnapshot: () => ({ timeline: toolCalls, toolCalls }) };
    };
    const call = { id: 'hers', toolCallId: 'call-1', arguments: { city: 'Oslo' } };
    await earlier.save('1', call);
    expect(await bob.load(about())).to.deep.equal([]);
    expect(await bob.load(about('Rome'))).to.deep.equal([]);
    expect(await ada.load(about('Oslo'))).to.deep.equal([call]);
    expect(await bob.load(about('Oslo'))).to.deep.equal([]);
    expect(await ada.load(about('Oslo'))).to.deep.equal([call]);
  });

  it('works on where storage is refused', async () => {
    const { open } = IDBFactory.prototype;
    IDBFactory.prototype.open = () => {
      throw new DOMException('refused', 'SecurityError');
    };
    closers.push({ close: () => (IDBFactory.prototype.open = open) });
    const { client, apps } = site('refused')();
    await (await client.newSession()).prompt('Go');
    expect(apps.getSnapshot().calls[0].result.content[0].text).to.equal('Chart of Oslo');
  });
});
