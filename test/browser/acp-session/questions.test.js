import { expect } from '@open-wc/testing';
import { until } from '../../support/until.js';
import {
  accessible,
  add,
  chat,
  gone,
  mockClient,
  named,
  part,
  parts,
  shows,
  words,
} from './support.js';
import { send } from './support.js';

const asking =
  (answers, ...calls) =>
  async (turn) => {
    const ask = async (call) =>
      answers.push([call.title, (await turn.askPermission(call))?.optionId]);
    await Promise.all(calls.map(ask));
  };

describe('a permission request', () => {
  const run = { title: 'Run', kind: 'execute', rawInput: { command: 'rm -r <b>', cwd: '/x' } };
  const diff = { type: 'diff', path: '/a.js', oldText: 'old line', newText: 'new line' };
  const edit = { title: 'Edit', kind: 'edit', content: [diff] };

  it('shows the command or the diff, and each of several is answered once', async () => {
    const answers = [];
    const element = await chat(asking(answers, run, edit));
    await send(element, 'go');
    const command = await shows(element, 'rm -r <b> { "cwd": "/x" }', 'permission');
    const change = await shows(element, 'new line', 'permission');
    const options = [...command.querySelectorAll('[part=permission-option]')];
    expect(options.map((option) => [option.textContent, option.dataset.kind])).to.eql([
      ['Allow', 'allow_once'],
      ['Always allow', 'allow_always'],
      ['Deny', 'reject_once'],
    ]);
    expect(element.shadowRoot.activeElement.localName).to.equal('textarea');
    expect(words(element.shadowRoot.querySelector('#s-announcer'))).to.contain('permission: Run');
    await accessible(element);

    named(command, 'Deny').click();
    await until(() => element.shadowRoot.activeElement === change);
    named(change, 'Always allow').dispatchEvent(new MouseEvent('click', { detail: 2 }));
    named(change, 'Allow').click();
    await until(() => element.status === 'ready');
    expect(answers).to.eql([
      ['Run', 'deny'],
      ['Edit', 'allow'],
    ]);
    expect(element.shadowRoot.activeElement.localName).to.equal('textarea');
  });

  it('says what “always” covers, and the answer is listed until it is taken back', async () => {
    const answers = [];
    const other = { ...edit, content: [{ ...diff, path: '/work/.env' }] };
    const script = (turn) => asking(answers, turn.text === 'env' ? other : edit)(turn);
    const element = await chat(script, { cwd: '/work' });
    const answer = async (prompt, covered, button) => {
      const turn = element.prompt(prompt);
      await shows(element, `only changes to ${covered}, in this conversation`, 'permission');
      named(await part(element, 'permission'), button).click();
      await turn;
    };
    await answer('go', '/a.js', 'Always allow');
    await element.prompt('again');
    await answer('env', '.env', 'Deny');
    (await part(element, 'answers-button')).click();
    await shows(element, 'Always allow changes to /a.js', 'answer');
    await accessible(element);
    (await part(element, 'forget-answer')).click();
    await gone(element, 'answers-button');
    await answer('once more', '/a.js', 'Deny');
    expect(answers.map(([, option]) => option)).to.eql(['allow', 'allow', 'deny', 'deny']);
  });

  it('is cancelled by Stop', async () => {
    const answers = [];
    const element = await chat(asking(answers, run));
    const result = element.prompt('go');
    await part(element, 'permission');
    (await part(element, 'stop')).click();
    expect(await result).to.equal('cancelled');
    expect(answers).to.eql([['Run', undefined]]);
    await gone(element, 'permission');
  });

  it('has no card when the page or the policy answers', async () => {
    const answers = [];
    const policy = [{ kind: 'edit', decision: 'allow' }];
    const element = await chat(asking(answers, run, edit), { policy });
    const offers = [];
    element.addEventListener('acp-permission', (event) => {
      event.preventDefault();
      offers.push(event.detail);
    });
    const result = element.prompt('go');
    await until(() => offers.length > 0 && answers.length > 0);
    await element.updateComplete;
    expect(parts(element, 'permission')).to.be.empty;
    expect(offers.map(({ request }) => request.title)).to.eql(['Run']);
    expect([offers[0].respond('deny'), offers[0].respond('allow')]).to.eql([true, false]);
    await result;
    expect(answers).to.eql([
      ['Edit', 'allow'],
      ['Run', 'deny'],
    ]);
  });

  it('guards a page tool, in the page’s words', async () => {
    const tools = [{ name: 'greet', description: 'Greets', execute: ({ who }) => `Hi ${who}` }];
    const script = async (turn) =>
      turn.say((await turn.callTool('page', 'greet', { who: 'Ada' })).content[0]);
    const element = await chat(script, { tools, strings: { 'permission.allow_once': 'Ja' } });
    element.prompt('go');
    named(await shows(element, '"who": "Ada"', 'permission'), 'Ja').click();
    await shows(element, 'Hi Ada');
  });
});

describe('an elicitation', () => {
  async function elicit(question) {
    const outcome = {};
    const element = await chat(async ({ client, sessionId }) => {
      const params = { sessionId, message: 'Tell me', ...question };
      outcome.answer = await client.request('elicitation/create', params);
    });
    element.prompt('go').catch(() => {});
    const card = await part(element, 'elicitation');
    return { element, card, answer: () => until(() => outcome.answer) };
  }

  it('is a form that checks each kind of field', async () => {
    const properties = {
      elements: { type: 'string', title: 'Name', pattern: '^a' },
      count: { type: 'integer', minimum: 1, default: 2 },
      size: { type: 'string', oneOf: [{ const: 's', title: 'Small' }], default: 's' },
      tags: { type: 'array', minItems: 2, items: { type: 'string', enum: ['x', 'y', 'z'] } },
      sure: { type: 'boolean', description: 'Really' },
      at: { type: 'string', format: 'date-time', default: '2030-01-02T03:04:00Z' },
      mail: { type: 'string', format: 'email' },
      note: { type: 'string', default: '\nDear Ada,\n\nHi' },
    };
    const requestedSchema = { type: 'object', properties, required: ['elements', 'tags'] };
    const { element, card, answer } = await elicit({ mode: 'form', requestedSchema });
    await accessible(element);
    const [name, , , x, y] = card.querySelectorAll('input, select');
    const complaints = () => {
      named(card, 'Submit').click();
      return [name, x].map((field) => field.validationMessage);
    };
    name.value = 'bad';
    x.click();
    expect(complaints()).to.eql(['This must match ^a.', 'Choose at least 2.']);
    name.value = 'ab';
    y.click();
    expect(complaints()).to.eql(['', '']);
    const at = '2030-01-02T03:04:00.000Z';
    expect(await answer()).to.eql({
      action: 'accept',
      content: {
        elements: 'ab',
        count: 2,
        size: 's',
        tags: ['x', 'y'],
        sure: false,
        at,
        note: '\nDear Ada,\n\nHi',
      },
    });
  });

  it('shows a URL whole, and opens it only on a click', async () => {
    const url = `${location.origin}/consent?a=1`;
    const { element, card, answer } = await elicit({ mode: 'url', url, elicitationId: 'e' });
    expect(words(card)).to.contain(url);
    await accessible(element);
    const link = named(card, `Open ${location.host}`);
    expect(link.rel).to.equal('noopener noreferrer');
    link.addEventListener('click', (event) => event.preventDefault());
    link.click();
    expect(await answer()).to.eql({ action: 'accept' });
  });

  it('has no link for a URL that is not http', async () => {
    const url = 'javascript:void(0)';
    const { card, answer } = await elicit({ mode: 'url', url, elicitationId: 'e' });
    expect(card.querySelector('a')).to.be.null;
    named(card, 'Decline').click();
    expect(await answer()).to.eql({ action: 'decline' });
  });
});

describe('a sign-in', () => {
  const authMethods = [{ id: 'guest', name: 'As a guest', description: 'No account' }];

  for (const early of [false, true]) {
    it(`is asked for ${early ? 'before' : 'at'} the first prompt, and keeps the draft`, async () => {
      const client = mockClient({ authMethods });
      const element = add('acp-session', { client, connectOn: early ? 'visible' : 'manual' });
      if (early) await part(element, 'sign-in');
      await send(element, 'my words');
      // A prompt tries the agent again, and its text comes back once that is refused.
      const input = await part(element, 'input');
      await until(() => input.value === 'my words');
      expect(element.status).to.equal('auth-required');
      const method = await part(element, 'sign-in-method');
      await accessible(element);
      method.click();
      await until(() => element.status === 'ready');
      expect(input.value).to.equal('my words');
      (await part(element, 'sign-out')).click();
      await part(element, 'sign-in');
    });
  }

  it('takes an API key, shows a terminal’s command, and then starts in the given mode', async () => {
    const authMethods = [
      { id: 'key', name: 'Use a key', _meta: { 'api-key': { provider: 'openai' } } },
      { id: 'tui', name: 'Log in', type: 'terminal', args: ['login', 'a b'], env: { TUI: '1' } },
    ];
    const modes = ['code', 'plan'].map((id) => ({ id, name: id }));
    const client = mockClient({ authMethods, modes, onPrompt: (turn) => turn.say('Done') });
    const keys = [];
    const { authenticate } = client;
    client.authenticate = (id, options) => (keys.push(options.apiKey), authenticate(id, options));
    const element = add('acp-session', { client, mode: 'plan', instructions: 'Be brief.' });
    await shows(element, "TUI=1 <the agent’s command> login 'a b'", 'sign-in-command');
    await accessible(element);
    (await part(element, 'sign-in-key')).value = ' sk-1 ';
    (await part(element, 'sign-in-method')).click();
    await gone(element, 'sign-in');
    expect(await element.prompt('Hello')).to.equal('end_turn');
    expect([keys, element.session.getSnapshot().modeId]).to.eql([['sk-1'], 'plan']);
    expect(words(await shows(element, 'Done'))).not.to.include('Be brief.');
  });
});
