import { expect } from '@open-wc/testing';
import { chartServer } from '../../fixtures/placement/chart-server.js';
import { until } from '../../support/until.js';
import { accessible, add, chat, gone, heard, held, mockClient, named } from './support.js';
import { part, parts, press, send, shows, type, words } from './support.js';

const failure = (promise) =>
  promise.then(
    () => expect.fail('It did not reject.'),
    (error) => error.problem,
  );

describe('a conversation', () => {
  it('connects for a prompt, and tells the page each step', async () => {
    const element = add('acp-session', { client: mockClient(), connectOn: 'manual' });
    const [statuses, updates, ends] = ['status', 'update', 'turn-end'].map((name) =>
      heard(element, `acp-${name}`),
    );
    expect(element.getAttribute('status')).to.equal('idle');
    await accessible(element);
    expect(await element.prompt('Hello')).to.equal('end_turn');
    expect(statuses.map(({ status }) => status)).to.eql([
      'connecting',
      'ready',
      'running',
      'ready',
    ]);
    expect(updates[0].update.content.text).to.equal('Hello');
    expect(ends).to.eql([{ stopReason: 'end_turn' }]);
    expect(element.getAttribute('status')).to.equal('ready');
    await shows(element, 'Hello');
    await gone(element, 'empty');
    await accessible(element);
  });

  it('lets the page hold a prompt back, or send another in its place', async () => {
    const element = await chat();
    element.addEventListener('acp-prompt', (event) => {
      event.preventDefault();
      if (event.detail.text === 'rough') element.prompt('polished');
    });
    expect(await element.prompt('secret')).to.equal('cancelled');
    await send(element, 'secret');
    expect((await part(element, 'input')).value).to.equal('secret');
    await send(element, 'rough');
    const transcript = await shows(element, 'polished');
    expect(words(transcript)).not.to.match(/rough|secret/);
    expect((await part(element, 'input')).value).to.equal('');
  });

  it('drops a prompt that is cancelled before the connection is up', async () => {
    const script = held();
    const element = add('acp-session', { client: mockClient(script) });
    const result = element.prompt('early');
    element.cancel();
    expect(await result).to.equal('cancelled');
    script.release();
    await element.prompt('later');
    expect(script.prompts).to.eql(['later']);
  });

  it('shows the queue with who wrote each prompt, and Stop hands the user’s back', async () => {
    const script = held();
    const element = await chat(script);
    for (const text of ['one', 'two', 'three']) await send(element, text);
    await shows(element, 'three', 'queued');
    element.session.prompt('build it', { origin: { app: 'Board' } });
    await shows(element, 'Queued by Board build it', 'queued');
    await accessible(element);
    named(element.shadowRoot, 'Remove two').click();
    (await part(element, 'stop')).click();
    await until(() => element.status === 'ready');
    expect(script.prompts).to.eql(['one']);
    expect((await part(element, 'input')).value).to.equal('three');
    await gone(element, 'queued');
  });

  it('docks the plan, and folds it when it is done', async () => {
    const element = await chat((turn) =>
      turn.plan([
        { content: 'Read', status: 'completed' },
        { content: 'Write', status: turn.text },
      ]),
    );
    await element.prompt('in_progress');
    expect((await shows(element, '1 of 2', 'plan')).open).to.be.true;
    await accessible(element);
    await element.prompt('completed');
    expect((await shows(element, '2 of 2', 'plan')).open).to.be.false;
  });
});

describe('the history', () => {
  it('lists in pages, switches and deletes', async () => {
    const element = await chat({ pageSize: 2 });
    for (const text of ['first', 'second']) {
      await element.prompt(text);
      await element.newSession();
    }
    await part(element, 'empty');
    (await part(element, 'history-button')).click();
    await shows(element, 'second', 'history-item');
    await accessible(element);
    named(element.shadowRoot, 'Show more').click();
    (await shows(element, 'first', 'history-item')).click();
    expect(words(await shows(element, 'first'))).not.to.contain('second');

    const { id } = element.session;
    (await part(element, 'history-button')).click();
    (await until(() => named(element.shadowRoot, 'Show more'))).click();
    (await until(() => named(element.shadowRoot, 'Delete first'))).click();
    expect(element.session.id).to.equal(id);
    (await until(() => named(element.shadowRoot, 'Delete'))).click();
    await until(() => !named(element.shadowRoot, 'Delete'));
    await until(() => !words(parts(element, 'history')[0]).includes('first'));
    expect(element.session.id).not.to.equal(id);
    press(parts(element, 'history')[0], 'Escape');
    await gone(element, 'history');
    expect(element.shadowRoot.activeElement).to.equal(await part(element, 'history-button'));
  });

  it('opens session-id, and offers a new conversation for one that does not exist', async () => {
    const client = mockClient();
    const earlier = await client.newSession();
    await earlier.prompt('from before');
    await shows(add('acp-session', { client, sessionId: earlier.id }), 'from before');

    const lost = add('acp-session', { client, sessionId: 'nothing' });
    await failure(lost.connect());
    expect(lost.status).to.equal('error');
    named(await part(lost, 'problem'), 'New conversation').click();
    await until(() => lost.status === 'ready');
  });
});

describe('a failure', () => {
  it('of a turn rejects, keeps the draft, and is told once', async () => {
    const element = await chat(() => {
      throw new Error('Out of credit');
    });
    const errors = heard(element, 'acp-error');
    await send(element, 'my words');
    const input = await part(element, 'input');
    await until(() => errors.length > 0 && input.value === 'my words');
    expect(errors).to.have.length(1);
    await shows(element, errors[0].message);
    expect(parts(element, 'problem').filter((node) => node.closest('[part=dock]'))).to.be.empty;
    expect((await failure(element.prompt('again'))).code).to.equal('agent-error');
    expect((await failure(element.prompt(' '))).code).to.equal('empty-prompt');
  });

  it('to connect names cause and remedy in the page’s words, until the source is mended', async () => {
    const strings = { 'problem.bad-url': 'Oops: {original}', 'action.retry': 'Nochmal' };
    const element = add('acp-session', { src: 'ftp://<b>x', strings });
    await send(element, 'keep me');
    const problem = await shows(element, 'Oops: “ftp://<b>x” is not the address', 'problem');
    expect(words(problem)).to.contain('Give a ws:');
    expect(named(problem, 'Nochmal')).to.exist;
    await until(() => parts(element, 'input')[0].value === 'keep me');
    await accessible(element);
    element.client = mockClient();
    await until(() => element.status === 'ready');
    await gone(element, 'problem');
    expect(parts(element, 'input')[0].value).to.equal('keep me');
  });

  it('to name any agent is an error only once a prompt needs one', async () => {
    const element = add('acp-session');
    await type(element, 'x');
    expect(element.status).to.equal('idle');
    expect((await failure(element.prompt('x'))).code).to.equal('no-source');
    await shows(element, 'Set the src attribute', 'problem');
  });

  it('in a property is shown until it is corrected, and the chat goes on', async () => {
    const element = await chat(undefined, { servers: { a: 'mailto:x' }, persist: 'forever' });
    await shows(element, '“a” has no http or https URL', 'problem');
    await shows(element, 'Use one of: tab, local, off.', 'problem');
    expect(await element.prompt('still here')).to.equal('end_turn');
    expect(sessionStorage.length).to.equal(0);
    Object.assign(element, { servers: undefined, persist: 'off' });
    await gone(element, 'problem');
  });

  it('of one server leaves the chat working, and Retry brings the server back', async () => {
    let up = false;
    const charts = () => (up ? chartServer() : expect.fail('It is down'));
    const script = async (turn) => {
      if (up) await turn.say((await turn.listTools('charts'))[0].name);
    };
    const element = await chat(script, { servers: { charts } });
    const problem = await shows(element, 'charts', 'problem');
    expect(await element.prompt('still here')).to.equal('end_turn');
    up = true;
    named(problem, 'Retry').click();
    await gone(element, 'problem');
    await element.prompt('and now');
    await shows(element, 'show_chart');
  });

  it('says why Apps are off, until dismissed', async () => {
    const tools = [{ name: 'ping', description: 'Pings', execute: () => 'pong' }];
    const element = await chat({ capabilities: { mcpCapabilities: {} } }, { tools });
    await shows(element, 'does not support MCP over ACP', 'problem');
    await accessible(element);
    (await part(element, 'dismiss')).click();
    await gone(element, 'problem');
  });
});
