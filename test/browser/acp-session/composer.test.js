import { expect } from '@open-wc/testing';
import { until } from '../../support/until.js';
import { accessible, add, chat, gone, mockClient, named, part, parts } from './support.js';
import { heard, held, pick, press, send, shows, type, words } from './support.js';

function transfer(...files) {
  const data = new DataTransfer();
  for (const [name, type, content] of files) data.items.add(new File([content], name, { type }));
  return data;
}

const bubbling = { bubbles: true, cancelable: true };

describe('the composer', () => {
  it('sends on Enter, but not with Shift, in a composition or with no text', async () => {
    const prompts = [];
    const element = await chat((turn) => void prompts.push(turn.text));
    await send(element, '  ');
    const input = await type(element, 'にほん');
    expect(press(input, 'Enter', { shiftKey: true })).to.be.true;
    expect(press(input, 'Enter', { isComposing: true })).to.be.true;
    expect(press(input, 'Enter', { keyCode: 229 })).to.be.true;
    await send(element, '日本');
    await until(() => prompts.length > 0);
    expect(prompts).to.eql(['日本']);
    expect(input.value).to.equal('');
  });

  it('grows with its text up to a limit', async () => {
    const element = add('acp-session');
    const height = async (lines) => (await type(element, 'a\n'.repeat(lines) + 'a')).clientHeight;
    const [one, four, many] = [await height(0), await height(3), await height(99)];
    expect(four).to.equal(one + 3 * 21);
    expect(many).to.be.within(four, 200);
  });

  it('completes slash commands by keyboard and by pointer', async () => {
    const commands = ['preview', 'review', 'reset'].map((name) => ({ name, description: name }));
    const element = await chat({ commands });
    const input = await type(element, '/re');
    const list = await part(element, 'commands');
    const names = [...list.children].map((option) => words(option.firstElementChild));
    expect(names).to.eql(['/review', '/reset', '/preview']);
    await accessible(element);
    press(input, 'ArrowDown');
    press(input, 'Enter');
    expect(input.value).to.equal('/reset ');
    await type(element, '/p');
    (await part(element, 'commands')).firstElementChild.click();
    expect(input.value).to.equal('/preview ');
    press(await type(element, '/r'), 'Escape');
    await gone(element, 'commands');
    await send(element, '/review');
    await shows(element, '/review');
  });

  it('takes pasted, dropped and picked files', async () => {
    let prompt;
    const element = await chat((turn) => void (prompt = turn.prompt));
    const input = await type(element, 'Look');
    const clipboardData = transfer(['shot.png', 'image/png', 'png']);
    input.dispatchEvent(new ClipboardEvent('paste', { clipboardData, ...bubbling }));
    await shows(element, 'shot.png', 'attachment');
    const dataTransfer = transfer(['a b.ts', 'video/mp2t', 'let é'], ['no.txt', 'text/plain', '']);
    input.dispatchEvent(new DragEvent('drop', { dataTransfer, ...bubbling }));
    await shows(element, 'no.txt', 'attachment');
    const picker = element.shadowRoot.querySelector('input[type=file]');
    picker.files = transfer(['x.bin', '', new Uint8Array([0, 1])]).files;
    picker.dispatchEvent(new Event('change'));
    await shows(element, 'x.bin', 'attachment');
    await accessible(element);
    named(element.shadowRoot, 'Remove no.txt').click();
    press(input, 'Enter');
    expect(await until(() => prompt)).to.eql([
      { type: 'text', text: 'Look' },
      { type: 'image', mimeType: 'image/png', data: btoa('png') },
      {
        type: 'resource',
        resource: { uri: 'attachment:///a%20b.ts', mimeType: 'text/plain', text: 'let é' },
      },
      {
        type: 'resource',
        resource: {
          uri: 'attachment:///x.bin',
          mimeType: 'application/octet-stream',
          blob: 'AAE=',
        },
      },
    ]);
    await gone(element, 'attachment');
  });

  it('refuses by name a file that the agent or the limit does not allow', async () => {
    const client = mockClient({ capabilities: { promptCapabilities: { image: true } } });
    const element = add('acp-session', { client, connectOn: 'manual' });
    const input = await type(element, 'draft');
    const drop = (...files) =>
      input.dispatchEvent(new DragEvent('drop', { dataTransfer: transfer(...files), ...bubbling }));
    drop(['notes.txt', 'text/plain', 'x'], ['ok.png', 'image/png', 'x']);
    await shows(element, 'does not accept files such as “notes.txt”', 'problem');
    drop(['huge.png', 'image/png', new Uint8Array(25 * 2 ** 20)]);
    await shows(element, '“huge.png” has 25 MiB, and the limit for a file is 24 MiB', 'problem');
    expect(parts(element, 'attachment').map(words)).to.eql(['ok.png']);
    expect(input.value).to.equal('draft');
  });

  it('shows what Apps add to the next prompt, and lets the user take it out', async () => {
    const element = await chat();
    for (const label of ['Board', 'Map']) {
      element.session.setContext(label, { label, content: [{ type: 'text', text: `${label}!` }] });
    }
    await shows(element, 'Context from Map', 'context');
    await accessible(element);
    named(element.shadowRoot, 'Remove Context from Map').click();
    await element.prompt('go');
    expect(words(await shows(element, 'Board!'))).not.to.contain('Map');
    await gone(element, 'context');
  });

  it('has pickers for mode and options, shows use and cost, and fits 320 px', async () => {
    const choices = ['small', 'large'].map((value) => ({ value, name: `The ${value} model` }));
    const options = [{ group: 'all', name: 'All', options: choices }];
    const cost = { amount: 0.5, currency: 'USD' };
    const element = await chat({
      modes: ['ask', 'edit'].map((id) => ({ id, name: id })),
      configOptions: [
        { id: 'model', name: 'Model', type: 'select', currentValue: 'small', options },
        { id: 'fast', name: 'Fast', type: 'boolean', currentValue: false },
      ],
      onPrompt: (turn) => turn.update({ sessionUpdate: 'usage_update', used: 25, size: 100, cost }),
    });
    const [mode, model, fast] = parts(element, 'picker');
    pick(mode, 'edit');
    pick(model, 'large');
    fast.click();
    await until(() => fast.ariaChecked === 'true');
    const { modeId, configOptions } = element.session.getSnapshot();
    const values = configOptions.map(({ currentValue }) => currentValue);
    expect([modeId, ...values]).to.eql(['edit', 'large', true]);
    await element.prompt('go');
    const usage = await shows(element, '25% · $0.50', 'usage');
    expect(usage.ariaLabel).to.equal('25 of 100 tokens used · $0.50');
    const more = await part(element, 'options-button');
    expect(more.checkVisibility()).to.be.false;
    element.style.width = '320px';
    expect([mode, model, more].map((node) => node.checkVisibility())).to.eql([true, false, true]);
    more.click();
    await shows(element, 'Model The large model', 'options');
    await accessible(element);
    const [toolbar] = parts(element, 'toolbar');
    expect(toolbar.scrollWidth).to.equal(toolbar.clientWidth);
  });
});

describe('mentions', () => {
  const people = [
    { name: 'Ada', uri: 'crm://people/1', text: 'Ada, admin' },
    { name: 'Alan', uri: 'crm://people/2' },
  ];
  const mentions = async (query) => people.filter(({ name }) => name.startsWith(query));
  const options = (element) => [...element.shadowRoot.querySelectorAll('[role=option]')].map(words);
  const offers = (element, names) =>
    until(() => options(element).join() === names.join(), `the options ${names}`);

  for (const [embeddedContext, ada] of [
    [
      true,
      {
        type: 'resource',
        resource: { uri: people[0].uri, mimeType: 'text/plain', text: 'Ada, admin' },
      },
    ],
    [false, { type: 'resource_link', name: 'Ada', uri: people[0].uri, description: 'Ada, admin' }],
  ]) {
    it(`are sent as a ${ada.type} if they have text and embeddedContext is ${embeddedContext}`, async () => {
      const prompts = [];
      const onPrompt = (turn) => void prompts.push(turn.prompt);
      const capabilities = { promptCapabilities: { embeddedContext } };
      const element = await chat({ onPrompt, capabilities }, { mentions });
      const input = await type(element, 'Ask @A');
      await offers(element, ['Ada', 'Alan']);
      if (embeddedContext) await accessible(element);
      for (const key of ['ArrowDown', 'Enter']) press(input, key);
      await type(element, `${input.value}と@Ad`);
      await offers(element, ['Ada']);
      element.shadowRoot.querySelector('[role=option]').click();
      press(input, 'Enter');
      await until(() => prompts[0]);
      const text = { type: 'text', text: 'Ask @Alan と@Ada ' };
      expect(prompts).to.eql([[text, { type: 'resource_link', ...people[1] }, ada]]);
    });
  }

  it('show the answer to the latest query, close on Escape, and leave an address alone', async () => {
    const waiting = new Map();
    const slow = (query) => new Promise((resolve) => waiting.set(query, resolve));
    const element = await chat({}, { mentions: slow });
    for (const query of ['A', 'Al']) {
      await type(element, `@${query}`);
      await until(() => waiting.has(query));
    }
    waiting.get('Al')([people[1]]);
    waiting.get('A')(people);
    await offers(element, ['Alan']);
    press(await part(element, 'input'), 'Escape');
    await gone(element, 'mentions');
    await type(element, 'ada@A');
    expect(parts(element, 'mentions')).to.be.empty;
  });

  it('wait for the pending search on Enter, and attach an item once', async () => {
    const waiting = new Map();
    const slow = (query) => new Promise((resolve) => waiting.set(query, resolve));
    const element = await chat({}, { mentions: slow });
    for (const before of ['', '@Alan ']) {
      waiting.clear();
      await type(element, `${before}@A`);
      (await until(() => waiting.get('A')))(people);
      await offers(element, ['Ada', 'Alan']);
      press(await type(element, `${before}@Al`), 'Enter');
      (await until(() => waiting.get('Al')))([people[1]]);
      await until(() => element.draft === `${before}@Alan `, 'the completed name');
      await shows(element, 'Alan', 'attachment');
    }
    expect(element.conversation.getSnapshot().files).to.have.length(1);
  });

  it('report a function that fails, and the prompt can still be sent', async () => {
    const element = await chat({}, { mentions: () => [{ name: 'No address' }] });
    const errors = heard(element, 'acp-error');
    const input = await type(element, '@x');
    await shows(element, 'mentions function failed', 'mentions');
    expect(errors[0].code).to.equal('mentions-failed');
    press(input, 'Enter');
    await shows(element, '@x', 'agent-message');
  });
});

describe('a path', () => {
  it('opens what the agent read, without its fence, where there is no gateway', async () => {
    const content = [{ type: 'content', content: { type: 'text', text: '```js\nlet a;\n```' } }];
    const call = { title: 'Read', kind: 'read', locations: [{ path: '/a.js', line: 7 }], content };
    const element = await chat((turn) =>
      turn.update({ sessionUpdate: 'tool_call', toolCallId: 'a', status: 'completed', ...call }),
    );
    await element.prompt('go');
    (await part(element, 'location')).click();
    const viewer = await shows(element, 'let a;', 'file-viewer');
    expect(words(viewer.querySelector('[role=group]'))).to.equal('let a;');
    expect(parts(element, 'file-line')).to.be.empty;
  });
});

describe('earlier prompts', () => {
  it('come back with the arrow keys, but never over typed text', async () => {
    const element = await chat();
    for (const text of ['one', 'two\nlines', 'two\nlines']) await element.prompt(text);
    await element.session.prompt('not the user’s', { origin: { app: 'Board' } });
    const input = await type(element, '');
    const after = (key) => (press(input, key), element.draft);
    const keys = ['ArrowUp', 'ArrowUp', 'ArrowUp', 'ArrowDown', 'ArrowDown'];
    expect(keys.map(after)).to.eql(['two\nlines', 'one', 'one', 'two\nlines', '']);
    after('ArrowUp');
    input.setSelectionRange(5, 5);
    expect(press(input, 'ArrowUp')).to.be.true;
    await type(element, 'mine');
    expect(after('ArrowUp')).to.equal('mine');
  });

  it('go to the composer where the agent cannot fork, which says so', async () => {
    const element = await chat();
    await element.prompt('first');
    const input = await type(element, 'A draft');
    (await part(element, 'edit')).click();
    await shows(element, 'still remember', 'editing');
    expect(element.draft).to.equal('A draft\n\nfirst');
    await accessible(element);
    press(input, 'Escape');
    await gone(element, 'editing');
    expect(element.draft).to.equal('A draft');

    (await part(element, 'edit')).click();
    await part(element, 'editing');
    await send(element, 'second');
    await shows(element, 'second', 'agent-message');
    expect(parts(element, 'bubble').map(words)).to.eql(['first', 'second']);
    await gone(element, 'editing');
  });

  it('can be retried after a stop, until a turn succeeds', async () => {
    const agent = held();
    const element = await chat(agent);
    await send(element, 'go');
    await until(() => agent.prompts.length === 1);
    const retry = await part(element, 'retry-turn');
    expect(retry.checkVisibility()).to.be.false;
    element.cancel();
    await until(() => retry.checkVisibility());
    agent.release();
    retry.click();
    await until(() => agent.prompts.length === 2 && !retry.checkVisibility());
    expect(agent.prompts).to.eql(['go', 'go']);
  });
});
