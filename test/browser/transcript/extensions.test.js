import { expect, waitUntil } from '@open-wc/testing';
import { controls } from '../../../src/elements/shared/controls.ts';
import { theme } from '../../../src/elements/shared/theme.ts';
import { Transcript, transcriptStyles } from '../../../src/elements/transcript/transcript.ts';
import { reply, tool, user } from '../../fixtures/transcript/entries.js';

const until = (check) => waitUntil(check, String(check), { timeout: 20_000, interval: 10 });
const make = (name, properties) => Object.assign(document.createElement(name), properties);
const cleanups = [];
afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()));

function mount(extensions) {
  const session = document.body.appendChild(make('div'));
  const style = document.head.appendChild(make('style', { textContent: '.card{width:123px}' }));
  const root = session.attachShadow({ mode: 'open' });
  root.adoptedStyleSheets = [theme, controls, transcriptStyles].map((one) => one.styleSheet);
  const it = { session, root, problems: [], ...extensions };
  const transcript = new Transcript(root.appendChild(make('div')), {
    strings() {},
    announce() {},
    renderers: () => it.renderers,
    actions: () => it.actions,
    report: (problem) => it.problems.push(problem),
  });
  cleanups.push(() => (transcript.dispose(), session.remove(), style.remove()));
  const base = { id: 's', status: 'running', terminals: {}, permissions: [] };
  return Object.assign(it, {
    show: (timeline, more) => transcript.update({ ...base, timeline, ...more }, []),
    parts: (name) => [...root.querySelectorAll(`[part~="${name}"]`)],
    cards: () => [...session.querySelectorAll('.card')],
  });
}

function card(text, previous) {
  return Object.assign(previous ?? make('div', { className: 'card' }), { textContent: text });
}

describe('renderers', () => {
  it(`show a tool's node in its row, styled by the page`, async () => {
    const renderers = {
      tool: (call, previous) => call.title === 'a' && card(call.status, previous),
    };
    const it = mount({ renderers });
    const [first, other] = [user('Before'), tool('b')];
    it.show([first, tool('a', { status: 'pending' }), other]);
    const [node] = it.cards();
    await until(() => it.parts('tool-call').length === 1);
    const top = (element) => element.getBoundingClientRect().top;
    expect(node.offsetWidth).to.equal(123);
    expect(top(node)).to.be.within(top(it.parts('bubble')[0]), top(it.parts('tool-call')[0]));

    it.show([first, tool('a', { status: 'completed' }), other]);
    expect(it.cards()).to.have.ordered.members([node]);
    expect(node.textContent).to.equal('completed');
    it.show([], { id: 'another' });
    expect(it.cards()).to.be.empty;
  });

  it('get the whole of a long streamed block, complete once its fence closes', () => {
    const seen = [];
    const code = (block, previous) => (seen.push(block), card(block.text, previous));
    const it = mount({ renderers: { code } });
    const text = Array.from({ length: 300 }, (_, n) => `a${n} --> b`).join('\n');
    const source = `Look:\n\n\`\`\`\`mermaid\n${text}\n\`\`\`\n`;
    for (let end = 30; end < source.length + 50; end += 50)
      it.show([reply(source.slice(0, end), true)]);
    const [node] = it.cards();
    expect(seen.filter(({ complete }) => complete)).to.be.empty;
    it.show([reply(`${source}\`\`\`\``, true)]);
    expect(seen.at(-1)).to.eql({ language: 'mermaid', text: `${text}\n\`\`\``, complete: true });

    const calls = seen.length;
    for (const isStreaming of [true, false])
      it.show([reply(`${source}\`\`\`\`\n\nDone.`, isStreaming)]);
    expect(seen).to.have.length(calls);
    expect(it.cards()).to.have.ordered.members([node]);
    it.show([reply('No code after all.')]);
    expect(it.cards()).to.be.empty;
  });

  it('leave the default until they return a node, in a list too', () => {
    const it = mount({
      renderers: { code: ({ complete, text }) => (complete ? card(text) : null) },
    });
    it.show([reply('- item\n  ```js\n  one', true)]);
    expect([it.parts('code').length, it.cards().length]).to.eql([1, 0]);
    it.show([reply('- item\n  ```js\n  one')]);
    expect([it.parts('code').length, it.cards()[0].textContent]).to.eql([0, 'one']);
  });

  for (const [cause, fail] of [
    [
      'Bad JSON',
      () => {
        throw new Error('Bad JSON');
      },
    ],
    ['type string', () => '<b>text</b>'],
    ['type promise', async () => card('late')],
  ]) {
    it(`give way to the default, and report once: ${cause}`, async () => {
      const it = mount({ renderers: { tool: fail, code: fail } });
      for (const text of ['a', 'ab', 'abc']) it.show([tool('a'), reply(`\`\`\`\n${text}`, true)]);
      await until(() => it.parts('tool-call')[0]?.checkVisibility());
      expect(it.parts('code').at(-1).textContent).to.contain('abc');
      expect(it.problems.map(({ code }) => code)).to.eql(['renderer-failed', 'renderer-failed']);
      expect(it.problems[0].message).to.contain(cause);
    });
  }

  it('can be set late, made anew by a framework, replaced and removed', () => {
    const it = mount({});
    const timeline = [reply('```\ntext\n```')];
    const use = (code) => ((it.renderers = { code }), it.show(timeline), it.cards()[0]);
    const labelled = (label) => (_, previous) => card(label, previous);
    use(undefined);
    const node = use(labelled('one'));
    expect(use(labelled('two')))
      .to.equal(node)
      .and.include({ textContent: 'two' });
    expect(use((_, previous) => card(String(previous))).textContent).to.equal('undefined');
    expect(use(undefined)).to.be.undefined;
    expect(it.parts('code')).to.have.length(1);
  });

  it('keep their nodes when the page resets the children of the element', async () => {
    const it = mount({ renderers: { tool: () => card('Sunny') } });
    it.show([tool('a')]);
    const [node] = it.cards();
    it.session.replaceChildren();
    await until(() => node.checkVisibility());
  });
});

describe('actions', () => {
  it('are buttons under each finished reply, which get its Markdown', () => {
    const got = [];
    const icon = make('b', { textContent: '+' });
    const it = mount({
      actions: [
        { label: 'Good', icon, run() {} },
        { label: '<i>Save', run() {} },
      ],
    });
    const timeline = [user('Hi'), reply('**One**'), reply('Two'), reply('Thr', true)];
    it.show(timeline);
    const buttons = it.parts('action');
    expect(buttons.map((one) => [one.ariaLabel, one.textContent.trim()])).to.eql(
      Array(2)
        .fill([
          ['Good', '+'],
          [null, '<i>Save'],
        ])
        .flat(),
    );
    expect(buttons[0].checkVisibility({ opacityProperty: true })).to.be.true;

    it.actions = it.actions.map((action) => ({ ...action, run: (message) => got.push(message) }));
    it.show(timeline);
    buttons[0].click();
    const { id, content } = timeline[1];
    expect(got).to.eql([{ id, sessionId: 's', text: '**One**', content }]);
    it.actions = undefined;
    it.show(timeline);
    expect(it.parts('action')).to.be.empty;
  });

  it('report a failure', async () => {
    const it = mount({ actions: [{ label: 'Save', run: () => Promise.reject(new Error('503')) }] });
    it.show([reply('One')]);
    it.parts('action')[0].click();
    await until(() => it.problems.length > 0);
    expect(it.problems[0]).to.include({
      code: 'action-failed',
      message: 'The action "Save" failed: 503',
    });
  });
});
