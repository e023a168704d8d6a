import { expect } from '@open-wc/testing';
import { until } from '../../support/until.js';
import { accessible, add, chat, gone, mockClient, named, part, parts } from './support.js';
import { pick, press, send, shows, type, words } from './support.js';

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
