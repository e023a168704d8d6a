import { expect } from '@open-wc/testing';
import { AcpSession, defineElements } from '../../../src/entries/index.ts';
import { until } from '../../support/until.js';
import { accessible, add, afterTest, chat, gone, held, mockClient, part } from './support.js';
import { parts, press, shows, type, words } from './support.js';

const frames = async () => {
  for (let n = 0; n < 3; n++) await new Promise(requestAnimationFrame);
};

describe('connect', () => {
  it('waits until the element is visible', async () => {
    const element = add('acp-session', { client: mockClient(), hidden: true });
    await frames();
    expect(element.status).to.equal('idle');
    element.hidden = false;
    await until(() => element.status === 'ready');
  });

  it('waits for an interaction, or for a call', async () => {
    const [lazy, manual] = ['interaction', 'manual'].map((connect) =>
      // React and Vue set this attribute as a property.
      add('acp-session', { client: mockClient(), connect }),
    );
    await frames();
    expect(lazy.status).to.equal('idle');
    await type(manual, 'a');
    await type(lazy, 'a');
    await until(() => lazy.status === 'ready');
    expect(manual.status).to.equal('idle');
    await manual.connect();
    expect(manual.status).to.equal('ready');
  });
});

describe('in a framework', () => {
  it('equal new properties and a move change nothing', async () => {
    const script = held();
    const fresh = () => ({
      tools: [{ name: 'a', description: 'A', execute: () => 1 }],
      servers: {},
      policy: [{ decision: 'ask' }],
      strings: { 'composer.send': 'Go' },
      token: () => 't',
    });
    const element = await chat(script, fresh());
    const { session } = element;
    const turn = element.prompt('running');
    await type(element, 'draft');
    await until(() => element.status === 'running');
    Object.assign(element, fresh());
    element.remove();
    await frames();
    add('div').append(element);
    await frames();
    expect(element.session).to.equal(session);
    const { value } = await part(element, 'input');
    expect([element.status, element.draft, value]).to.eql(['running', 'draft', 'draft']);
    script.release();
    expect(await turn).to.equal('end_turn');
  });

  it('a new element takes over the conversation and the draft, and the client stays open', async () => {
    const first = await chat();
    await first.prompt('before');
    await type(first, 'draft');
    first.remove();
    const second = add('acp-session', { client: first.client });
    await shows(second, 'before');
    expect((await part(second, 'input')).value).to.equal('draft');
    await until(() => first.status === 'idle');
    expect(first.session).to.be.undefined;
    expect(await second.prompt('after')).to.equal('end_turn');
  });

  it('properties set before the upgrade hold, under another tag too', async () => {
    const properties = { client: mockClient(), connect: 'manual', placeholder: 'Ask' };
    const element = add('my-chat', properties);
    customElements.define('their-view', class extends HTMLElement {});
    defineElements({ 'acp-session': 'my-chat', 'mcp-app-view': 'their-view' });
    expect(element).to.be.instanceOf(AcpSession);
    expect((await part(element, 'input')).placeholder).to.equal('Ask');
    expect(element.connectOn).to.equal('manual');
    expect(await element.prompt('hi')).to.equal('end_turn');
    expect(() => defineElements({ session: 'x-y' })).to.throw('no element "session"');
  });
});

describe('persist', () => {
  it('keeps two elements apart, even on one client', async () => {
    const one = await chat();
    const two = await chat(undefined, { client: one.client });
    await Promise.all([one.prompt('uno'), two.prompt('dos')]);
    expect(words(await shows(one, 'uno'))).not.to.contain('dos');
    expect(words(await shows(two, 'dos'))).not.to.contain('uno');
    const stored = Object.values(sessionStorage).map((text) => JSON.parse(text));
    expect(stored.map(({ sessionId }) => sessionId)).to.have.members([
      one.session.id,
      two.session.id,
    ]);
    expect(stored[0].version).to.equal(1);
  });

  it('chooses the storage', async () => {
    await type(await chat(undefined, { persist: 'off' }), 'a');
    expect(sessionStorage.length + localStorage.length).to.equal(0);
    await chat(undefined, { persist: 'local' });
    expect([sessionStorage.length, localStorage.length]).to.eql([0, 1]);
  });

  it('starts anew from a record that is stale, damaged or newer', async () => {
    (await chat()).remove();
    const [key] = Object.keys(sessionStorage);
    for (const text of [sessionStorage[key], '{', 'null', '{"version":2,"draft":"x"}']) {
      sessionStorage[key] = text;
      const element = await chat();
      expect([element.status, parts(element, 'input')[0].value]).to.eql(['ready', '']);
      element.remove();
    }
  });

  it('works where storage is refused', async () => {
    const { getItem, setItem } = Storage.prototype;
    afterTest(() => Object.assign(Storage.prototype, { getItem, setItem }));
    Storage.prototype.getItem = Storage.prototype.setItem = () => {
      throw new DOMException('No', 'SecurityError');
    };
    expect(await (await chat()).prompt('hi')).to.equal('end_turn');
  });
});

describe('the look', () => {
  const scheme = (element) => getComputedStyle(parts(element, 'panel')[0]).colorScheme;

  it('follows the page, by color-scheme or by its colours, unless there is a theme', async () => {
    const page = add('div');
    const element = add('acp-session', {}, page);
    await element.updateComplete;
    for (const [style, expected] of [
      ['color-scheme: dark', 'dark'],
      ['color: #222', 'light'],
      ['color: oklch(0.95 0 0)', 'dark'],
      ['color-scheme: light; color: white', 'light'],
      ['color: #eee', 'dark'],
    ]) {
      page.style = style;
      await until(() => scheme(element) === expected, style);
    }
    element.theme = 'light';
    await until(() => scheme(element) === 'light');
  });

  it('takes custom properties and parts, and nothing else of the page’s CSS', async () => {
    const element = await chat();
    const look = () => {
      const { fontSize, color, lineHeight, letterSpacing, textTransform, fontFamily } =
        getComputedStyle(parts(element, 'input')[0]);
      return [fontSize, color, lineHeight, letterSpacing, textTransform, fontFamily];
    };
    const before = look();
    add('style').textContent = `
      * { font: 40px/3 serif !important; color: red !important; letter-spacing: 9px !important }
      *, div, textarea { text-transform: uppercase !important; white-space: nowrap !important }
      acp-session { --acp-accent: rgb(0, 128, 0) }
      acp-session::part(header) { height: 60px }`;
    expect(look()).to.eql(before);
    expect(getComputedStyle(parts(element, 'send')[0]).backgroundColor).to.equal('rgb(0, 128, 0)');
    expect(parts(element, 'header')[0].offsetHeight).to.equal(60);
  });

  it('is mirrored on a right-to-left page', async () => {
    const element = await chat(undefined, { dir: 'rtl' });
    const [send, attach] = ['send', 'attach'].map((name) => parts(element, name)[0].offsetLeft);
    expect(send).to.be.below(attach);
  });

  it('sends a starter prompt from the slot', async () => {
    const element = add('acp-session', { client: mockClient(), connectOn: 'manual' });
    const starter = add('button', { slot: 'starters', textContent: 'Short' }, element);
    starter.dataset.prompt = 'The long form';
    add('style').textContent = 'button { padding: 0 }';
    await accessible(element);
    expect(getComputedStyle(starter).paddingLeft).to.equal('14px');
    starter.click();
    await shows(element, 'The long form');
    await gone(element, 'starters');
  });

  it('floats behind a launcher, and connects when it is opened', async () => {
    const element = add('acp-session', { client: mockClient(), layout: 'floating' });
    const launcher = await part(element, 'launcher');
    await accessible(element);
    expect(element.status).to.equal('idle');
    launcher.click();
    await until(() => element.status === 'ready');
    const { top, left, bottom } = parts(element, 'panel')[0].getBoundingClientRect();
    expect(top >= 0 && left >= 0 && bottom < innerHeight).to.be.true;
    await accessible(element);
    press(element.shadowRoot.activeElement, 'Escape');
    await until(() => element.shadowRoot.activeElement === launcher);
    expect(element.hasAttribute('open')).to.be.false;
  });
});
