import { expect, waitUntil } from '@open-wc/testing';
import axe from 'axe-core';
import fc from 'fast-check';
import { controls } from '../../../src/elements/shared/controls.ts';
import { theme } from '../../../src/elements/shared/theme.ts';
import { Transcript, transcriptStyles } from '../../../src/elements/transcript/transcript.ts';
import { everyKind, reply, terminals, tool, user } from '../../fixtures/transcript/entries.js';
import { chunkEnds, chunkSizes, documents, LONG } from '../../fixtures/transcript/markdown.js';

const until = (check) => waitUntil(check, String(check), { timeout: 20_000, interval: 10 });
const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
const cleanups = [];
afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()));

function mount({ width = 600, height = 400, scheme = 'light', dir = 'ltr' } = {}) {
  const outer = document.body.appendChild(Object.assign(document.createElement('div'), { dir }));
  const root = outer.attachShadow({ mode: 'open' });
  root.adoptedStyleSheets = [theme, controls, transcriptStyles].map((one) => one.styleSheet);
  const scroller = root.appendChild(Object.assign(document.createElement('div'), { tabIndex: 0 }));
  scroller.style.cssText = `position:relative;width:${width}px;height:${height}px;overflow:hidden auto;
    color-scheme:${scheme};background:var(--_bg);color:var(--_text);font:14px sans-serif`;
  const it = { outer, root, scroller, announced: [], cancelled: [], views: [], strings: undefined };
  const transcript = new Transcript(scroller, {
    strings: () => it.strings,
    announce: (text) => it.announced.push(text),
    cancelSubagent: (id) => it.cancelled.push(id),
    createAppView({ id }) {
      const view = Object.assign(document.createElement('article'), { id, loads: 0 });
      view.append(Object.assign(document.createElement('iframe'), { srcdoc: id }));
      view.firstChild.onload = () => view.loads++;
      it.views.push(view);
      return view;
    },
  });
  cleanups.push(() => (transcript.dispose(), outer.remove()));
  const base = { id: 's', cwd: '/work', status: 'running', terminals, permissions: [] };
  return Object.assign(it, {
    transcript,
    show: (timeline, more, calls = []) => transcript.update({ ...base, timeline, ...more }, calls),
    find: (selector) => scroller.querySelector(selector),
    part: (name) => scroller.querySelector(`[part~="${name}"]`),
    texts: (selector) =>
      [...scroller.querySelectorAll(selector)].map((node) => node.textContent.trim()),
    gap: () => scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop,
  });
}

const many = (count) =>
  Array.from({ length: count }, (_, n) => (n % 2 ? reply(`Reply ${n}.`) : user(`Ask ${n}`)));

// The tests below count on the cards having loaded.
before('draws cards and Apps once their code has loaded', async () => {
  const { show, part, views } = mount();
  show([tool('a'), reply('text')], {}, [{ id: 'A', toolCallId: 'a', position: 1 }]);
  await until(() => views[0]?.previousSibling === null && part('tool-call'));
  expect(getComputedStyle(part('tool-title')).display).to.equal('flex');
});

// Code is coloured while it streams, but in a finished message only once it is seen.
function withPlainCode(markdown) {
  const copy = markdown.cloneNode(true);
  for (const run of copy.querySelectorAll('code [style]:not(:has([style]))')) {
    run.removeAttribute('data-unseen');
    run.replaceChildren(run.textContent);
  }
  return copy;
}

describe('streamed Markdown', () => {
  it('ends as the one-shot rendering does, whatever the chunks, reference links included', async () => {
    const [streamed, whole] = [mount(), mount()];
    whole.show([reply('&copy;')]);
    await until(() => whole.find('p').textContent === '©');
    let id = 0;
    const property = fc.property(documents({ references: true }), chunkSizes, (text, sizes) => {
      const session = { id: String(id++) };
      for (const end of chunkEnds(text, sizes))
        streamed.show([reply(text.slice(0, end), true)], session);
      for (const one of [streamed, whole]) one.show([reply(text)], session);
      const [one, other] = [streamed, whole].map(({ find }) => withPlainCode(find('.t-markdown')));
      expect(one.isEqualNode(other)).to.be.true;
    });
    streamed.outer.hidden = whole.outer.hidden = true;
    fc.assert(property, { seed: 11, numRuns: 25 });
  });

  it('runs nothing and fetches nothing until an image is asked for', async () => {
    const { show, find, part, scroller } = mount();
    const url = `${location.origin}/remote.png`;
    show([
      reply(
        `<img src="${url}" onerror="window.ran=1">\n\n[go](javascript:window.ran=1) ![Chart](${url})`,
      ),
    ]);
    await frame();
    expect(scroller.textContent).to.contain('onerror="window.ran=1"');
    expect(find('img, a, script')).to.be.null;
    expect(performance.getEntriesByName(url)).to.be.empty;
    expect(part('load-image').textContent).to.equal(`Chart · Load image from ${location.host}`);
    part('load-image').click();
    expect(find('img')).to.include({ src: url, alt: 'Chart', referrerPolicy: 'no-referrer' });
  });

  it('keeps a selection while its paragraph grows, settles and finishes', () => {
    const { show, find, root } = mount();
    const text = `Keep these words, and **more**.\n\n${LONG.list(100)}\n\nEnd`;
    show([reply(text.slice(0, 16), true)]);
    const node = find('p').firstChild;
    getSelection().setBaseAndExtent(node, 5, node, 16);
    for (let end = 17; end < text.length; end += 9) show([reply(text.slice(0, end), true)]);
    show([reply(text)]);
    expect(String(root.getSelection())).to.equal('these words');
  });

  it('shows the end of a huge block that cannot settle, though no more comes', async () => {
    const { show, scroller } = mount();
    const quote = '> A line of a quote.\n'.repeat(1000);
    show([reply(quote, true)]);
    show([reply(`${quote}> Last.`, true)]);
    await until(() => scroller.textContent.includes('Last.'));
  });

  it('colours code once it is seen, and copies all of it', async () => {
    const { show, find, part, texts } = mount();
    const copied = [];
    navigator.clipboard.writeText = async (text) => void copied.push(text);
    cleanups.push(() => delete navigator.clipboard.writeText);
    show([reply(LONG.code(900))]);
    await until(() => texts('.t-is-number').includes('899'));
    expect(texts('.t-is-number')).not.to.include('300');
    part('copy').click();
    await until(() => find('.t-copy').textContent === 'Copied');
    expect(copied).to.eql([LONG.code(900).slice(6, -4)]);
  });
});

describe('entries', () => {
  it('shows every kind', async () => {
    const { show, find, part, texts, cancelled } = mount({ height: 3000 });
    show(everyKind);
    await until(() => find('ins') && find('.t-ansi-fg'));
    expect(texts('[part=origin]')).to.eql(['Sent by Board', 'Context: Diagram', 'Scout to Agent']);
    expect(part('bubble').textContent).to.contain('*as typed* <b>');
    expect(part('thought').open).to.be.false;
    expect(texts('[part=status]')).to.eql([
      'Done',
      'Waiting',
      'Failed',
      'Cancelled',
      'Running',
      'Running',
    ]);
    expect(texts('[part=location]')).to.eql(['src/a.ts:3']);
    expect(texts('del.t-line, ins')).to.eql(['const limit = 10;', 'const limit = 20;']);
    expect(part('terminal').textContent).to.equal('npm testExit code 11 failed\nok');
    expect(part('audio').src).to.match(/^data:audio\/wav;base64,/);
    expect(texts('[part=notice] p')).to.eql(['Near the limit', 'Slow down.']);
    expect(part('compaction').textContent).to.match(/Conversation compacted[^]*So far/);
    expect(texts('[part=turn-end]').join()).to.match(
      /Stopped.*token limit[^]*It exited[^]*Restart it[^]*stderr/,
    );
    part('subagent-stop').click();
    expect(cancelled).to.eql(['sub']);
  });

  for (const options of [{ scheme: 'light' }, { scheme: 'dark', width: 320, dir: 'rtl' }]) {
    it(`passes axe and fits, unfolded, with ${JSON.stringify(options)}`, async () => {
      const { show, find, outer, scroller } = mount({ height: 4000, ...options });
      show(everyKind);
      for (const details of scroller.querySelectorAll('details')) details.open = true;
      await until(() => find('ins') && find('.t-ansi-fg') && find('.t-is-keyword'));
      const { violations } = await axe.run(outer, { rules: { region: { enabled: false } } });
      expect(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      ).to.eql([]);
      expect(scroller.scrollWidth).to.equal(scroller.clientWidth);
    });
  }

  it('keeps a card as the user folded it, and follows its terminal', async () => {
    const { show, part } = mount();
    const call = tool('a', {
      status: 'in_progress',
      content: [{ type: 'terminal', terminalId: 't' }],
    });
    show([call]);
    part('tool-title').click();
    const timeline = [{ ...call, status: 'completed' }];
    show(timeline);
    show(timeline, { terminals: { t: { output: 'later' } } });
    expect(part('tool-call').open).to.be.false;
    expect(part('terminal').textContent).to.contain('later');
  });

  it('does not repeat a diff or a problem while the element shows it', () => {
    const { show, part } = mount();
    const timeline = [everyKind.find(({ title }) => title === 'Edit'), everyKind.at(-1)];
    const shown = () => [
      part('tool-call').open,
      part('turn-end').textContent.includes('It exited'),
    ];
    show(timeline, { status: 'detached', permissions: [{ toolCallId: 'Edit' }] });
    expect(shown()).to.eql([false, false]);
    show(timeline);
    expect(shown()).to.eql([true, true]);
  });

  it('takes new strings, also in what is already shown', () => {
    const it = mount();
    it.show(everyKind);
    it.strings = {
      'transcript.copy-code': 'Kopieren',
      'transcript.from-app': 'Von {app}',
      'problem.gone': 'Weg.',
    };
    it.show(everyKind);
    return until(
      () =>
        it.texts('[part=origin]')[0] === 'Von Board' &&
        it.part('copy').title === 'Kopieren' &&
        it.scroller.textContent.includes('Weg.'),
    );
  });

  it('announces a live reply once, when it is finished, and no history', () => {
    const { show, announced } = mount();
    show([], { status: 'loading' });
    show([reply('Old')], { status: 'ready' });
    show([reply('Old'), reply('# New\n\n**wo', true)]);
    expect(announced).to.eql([]);
    show([reply('Old'), reply('# New\n\n**words**')]);
    show([reply('Old'), reply('# New\n\n**words**'), user('Next')]);
    expect(announced).to.eql(['New\nwords']);
  });
});

describe('what agents really write', () => {
  const output = (text) => [{ type: 'content', content: { type: 'text', text } }];
  const ended = { type: 'turn-end', stopReason: 'end_turn' };

  it('keeps every printable character of a read or a command', () => {
    const { show, find, outer } = mount();
    const piece = fc.oneof(
      fc.constantFrom(...'* ** _ __ ` ``` ~~ \\ [a](b) <b> &amp; # > - | $$ 1.'.split(' ')),
      fc.constantFrom('\n', '\n\n', '\r\n', '\t', '    ', '\n```\n'),
      fc.string({ unit: 'grapheme', maxLength: 4 }),
    );
    const texts = fc.array(piece, { maxLength: 40, size: 'max' }).map((all) => `x${all.join('')}`);
    const property = fc.property(fc.constantFrom('read', 'execute'), texts, (kind, text) => {
      show([tool('a', { kind, content: output(text) })]);
      expect(find('.t-body code').textContent).to.equal(text);
      const fence = '`'.repeat(200);
      const lines = text.replaceAll('\r\n', '\n');
      show([tool('a', { kind, content: output(`${fence}\n${lines}\n${fence}`) })]);
      expect(find('.t-body code').textContent).to.equal(lines);
    });
    outer.hidden = true;
    fc.assert(property, { seed: 18, numRuns: 300 });
  });

  it('breaks lines, typesets formulas, and follows footnotes without leaving the page', async () => {
    const { show, find, part, root, outer } = mount();
    const { href } = location;
    show([reply('Name: Ada\nRole: admin\n\n$$\\frac{17}{42}$$\n\n> [!NOTE]\n> A[^1]\n\n[^1]: B')]);
    expect(find('p').innerText).to.equal('Name: Ada\nRole: admin');
    await until(() => find('mfrac'));
    const [above, below] = [...find('mfrac').children].map((one) => one.getBoundingClientRect());
    expect(above.bottom).to.be.at.most(below.top);
    part('footnote-link').click();
    expect(root.activeElement === part('footnote-back')).to.be.true;
    expect(location.href).to.equal(href);
    const { violations } = await axe.run(outer, { rules: { region: { enabled: false } } });
    expect(violations.map(({ id }) => id)).to.eql([]);
  });

  it('scrolls a wide table on a phone', () => {
    const { show, find, part, scroller } = mount({ width: 390 });
    const row = '| a cell of a few short words'.repeat(6);
    show([reply(`${'| a'.repeat(6)}\n${'|-'.repeat(6)}\n${row}`)]);
    expect(find('td').offsetWidth).to.be.above(120);
    expect(part('table').scrollWidth).to.be.above(700);
    expect(scroller.scrollWidth).to.equal(scroller.clientWidth);
  });

  for (const kind of ['paragraph', 'unspaced']) {
    it(`wraps a long ${kind} only where its lines are full, while it streams and after`, async () => {
      const { show, find, scroller, root } = mount();
      // A run that is out of view would have only a guessed height.
      const unskipped = new CSSStyleSheet();
      unskipped.replaceSync('.t-run { content-visibility: visible !important }');
      root.adoptedStyleSheets.push(unskipped);
      const text = LONG[kind](300).replace(/[*`]/g, '');
      const plain = Object.assign(document.createElement('p'), { textContent: text });
      const end = (paragraph) => {
        const range = document.createRange();
        range.selectNodeContents(paragraph.lastElementChild ?? paragraph);
        const { right, top } = [...range.getClientRects()].at(-1);
        return [right, top - paragraph.getBoundingClientRect().top].map(Math.round);
      };
      const endsAsPlainText = () => {
        find('.t-row').append(plain);
        const [ours, theirs] = [find('p'), plain].map(end);
        plain.remove();
        return ours.every((value, index) => Math.abs(value - theirs[index]) <= 1);
      };
      for (let at = 900; at < text.length + 900; at += 900) show([reply(text.slice(0, at), true)]);
      expect(find('.t-run')).not.to.be.null;
      await frame();
      await until(endsAsPlainText);
      scroller.style.width = '450px';
      await until(endsAsPlainText);
      show([reply(text)]);
      expect([find('p').innerText, endsAsPlainText()]).to.eql([text, true]);
    });
  }

  it('says when no reply came', () => {
    const { show, texts } = mount();
    const thought = { ...reply('Hm'), role: 'thought' };
    show([user('a'), ended, user('b'), reply('B'), ended, user('c'), thought, reply('\n'), ended]);
    expect(texts('[data-kind=turn-end]').map((text) => /No reply/.test(text))).to.eql([
      true,
      false,
      true,
    ]);
  });

  it('shows names as people write them, and failures with their cause', () => {
    const { show, texts, part, scroller } = mount();
    const uri = 'file:///work/my%20notes.md';
    const subagent = { type: 'subagent', status: 'idle', timeline: [] };
    show([
      tool('mcp__crm__find_contact', {
        status: 'failed',
        content: output('It failed.'),
        output: { error: { message: 'The token has expired.' } },
      }),
      user('', {
        content: [
          { type: 'resource', resource: { uri, text: 'a' } },
          { type: 'resource_link', uri, name: 'my%20notes.md' },
        ],
      }),
      { ...subagent, sessionId: 'a', stopReason: 'error', error: 'No quota left.' },
      { ...subagent, sessionId: 'b', stopReason: 'cancelled' },
    ]);
    expect(texts('.t-title').slice(0, 2)).to.eql(['crm: find contact', 'my notes.md']);
    expect(texts('span[part=resource]')).to.eql(['my notes.md']);
    expect(texts('[part=status]')).to.eql(['Failed', 'Failed', 'Cancelled']);
    expect(part('subagent-error').innerText.trim()).to.equal('No quota left.');
    expect(scroller.innerText).to.contain('The token has expired.');
  });
});

describe('a long conversation', () => {
  it('opens at its end, skips the rest, and keeps all of it findable', async () => {
    const { show, find, scroller, gap } = mount();
    const timeline = many(1000);
    show(timeline);
    await until(() => find('p'));
    expect(scroller.textContent).to.contain('Reply 999.');
    await until(() => !find('.t-row:not([data-kind])'));
    await frame();
    expect(gap()).to.be.below(2);
    expect(find('p').checkVisibility({ contentVisibilityAuto: true })).to.be.false;
    expect(window.find('Reply 501.')).to.be.true;

    const observer = new MutationObserver(() => {});
    show([...timeline, reply('More', true)]);
    observer.observe(scroller, {
      subtree: true,
      childList: true,
      characterData: true,
      attributes: true,
    });
    show([...timeline, reply('More text', true)]);
    expect(observer.takeRecords().map(({ target }) => target.data)).to.eql(['More text']);
  });

  it('draws no icons far from view, and has them again nearby and on paper', async () => {
    const { show, scroller } = mount();
    const tools = Array.from({ length: 1300 }, (_, n) => tool(`t${n}`));
    const icons = (index) =>
      scroller.querySelectorAll('.t-row')[index].querySelectorAll('svg').length;
    show(tools.slice(0, 20));
    await frame();
    show(tools);
    await until(() => !scroller.querySelector('.t-row:not([data-kind])') && icons(0) === 0);
    expect([icons(700), icons(1299)]).to.eql([0, 1]);
    await until(() => ((scroller.scrollTop = 0), icons(0) === 1));
    await until(() => icons(700) === 0);
    dispatchEvent(new Event('beforeprint'));
    expect(icons(700)).to.equal(1);
  });

  it("keeps the reader's place and selection while a long reply fills its groups", async () => {
    const { show, scroller } = mount();
    const grow = (count) => {
      const text = Array.from({ length: count }, (_, n) => `Line ${n}.\n\n`).join('');
      show([reply(text, true)]);
      return frame();
    };
    await grow(150);
    const line = scroller.querySelectorAll('p')[145];
    line.scrollIntoView({ block: 'center' });
    scroller.scrollTop -= 100;
    await frame();
    getSelection().selectAllChildren(line);
    const { top } = line.getBoundingClientRect();
    await grow(1500);
    await frame();
    expect(line.getBoundingClientRect().top).to.be.closeTo(top, 1);
    expect(getSelection().toString()).to.equal('Line 145.');
    expect(window.find('Line 700.')).to.be.true;
  });

  it('follows a stream and a growing App only while the reader is at the end', async () => {
    const { show, part, scroller, views, gap } = mount();
    const timeline = many(40);
    const calls = [{ id: 'app', position: 40 }];
    let count = 0;
    const grow = async () => {
      show([...timeline, reply('A line.\n\n'.repeat(++count * 5), true)], {}, calls);
      await frame();
      views[0].style.height = `${200 * count}px`;
      await frame();
    };
    await grow();
    await grow();
    expect(gap()).to.be.below(2);
    expect(part('to-end').checkVisibility()).to.be.false;

    const line = scroller.querySelectorAll('p')[36];
    line.scrollIntoView();
    const { top } = line.getBoundingClientRect();
    await grow();
    await grow();
    expect(line.getBoundingClientRect().top).to.be.closeTo(top, 1);
    expect(part('to-end').checkVisibility()).to.be.true;
    part('to-end').click();
    await grow();
    expect(gap()).to.be.below(2);

    scroller.scrollTop -= 10;
    await grow();
    expect(gap()).to.be.above(100);
    scroller.scrollTop = scroller.scrollHeight;
    await grow();
    expect(gap()).to.be.below(2);
  });

  it('keeps up ahead of the frame, unless the reader has just scrolled away', async () => {
    const { show, transcript, scroller, gap } = mount();
    const grow = (count) => {
      show([reply('A line.\n\n'.repeat(count), true)]);
      transcript.keepUp();
    };
    grow(30);
    await frame();
    grow(40);
    expect(gap()).to.be.below(2);
    await frame();
    const top = (scroller.scrollTop -= 100);
    grow(50);
    await frame();
    expect(scroller.scrollTop).to.be.closeTo(top, 1);
  });

  for (const [name, event] of [
    ['wheel', () => new WheelEvent('wheel', { deltaY: -1 })],
    ['finger', () => new Event('touchmove')],
  ]) {
    it(`lets a ${name} leave a stream a pixel at a time, and follows on if it moved nothing`, async () => {
      const { show, transcript, scroller, gap, part } = mount();
      let count = 30;
      const grow = () => {
        show([reply('A line.\n\n'.repeat(++count), true)]);
        transcript.keepUp();
      };
      grow();
      await frame();
      scroller.dispatchEvent(event());
      grow();
      await until(() => gap() < 2);

      const top = scroller.scrollTop;
      for (let step = 0; step < 4; step++) {
        scroller.dispatchEvent(event());
        scroller.scrollTop--;
        grow();
      }
      await until(() => part('to-end').checkVisibility());
      expect(scroller.scrollTop).to.be.closeTo(top - 4, 1);
    });
  }

  /** Forty entries, drawn and at their end, with one App above the view and one in it. */
  async function withApps() {
    const it = mount();
    const calls = [25, 40].map((position) => ({ id: `at-${position}`, position }));
    it.show(many(40), {}, calls);
    await until(() => !it.find('.t-row:not([data-kind])'));
    await frame();
    await until(() => it.gap() < 2);
    return { ...it, upper: it.find('#at-25'), lower: it.find('#at-40') };
  }

  it('stays at the end when its content shrinks and grows back within a frame', async () => {
    const { scroller, lower, gap } = await withApps();
    lower.style.paddingTop = '100px';
    await frame();
    const scrolled = new Promise((resolve) => (scroller.onscroll = resolve));
    lower.style.paddingTop = '0';
    expect(gap()).to.be.below(2);
    await scrolled;
    lower.style.paddingTop = '100px';
    await frame();
    expect(gap()).to.be.below(2);
  });

  for (const [above, below] of [
    [80, 0],
    [300, 0],
    [300, 50],
    [80, 50],
  ]) {
    it(`leaves a reader who scrolls up alone when Apps grow ${above} px above and ${below} px below`, async () => {
      const { scroller, upper, lower, gap } = await withApps();
      scroller.scrollTop -= 100;
      await frame();
      // The event for this step comes after the growth, and finds the scroller further down.
      scroller.scrollTop -= 10;
      const line = [...scroller.querySelectorAll('p')].at(-1);
      const { top } = line.getBoundingClientRect();
      upper.style.paddingTop = `${above}px`;
      lower.style.paddingTop = `${below}px`;
      await frame();
      expect(gap()).to.be.closeTo(110 + below, 1);
      expect(line.getBoundingClientRect().top).to.be.closeTo(top, 1);
    });
  }

  it('leaves a card that is unfolded at the end under the pointer', async () => {
    const { show, part, scroller } = mount();
    show([...many(20), tool('a', { input: Array(30).fill(1) })]);
    await frame();
    const top = scroller.scrollTop;
    part('tool-title').click();
    await frame();
    expect(scroller.scrollTop).to.equal(top);
  });
});

describe('Apps', () => {
  const order = ({ scroller }) =>
    [...scroller.querySelectorAll('.t-title, article, p')]
      .map((node) => node.id || node.textContent)
      .join(' ');

  it('sit under their tool call, inside a subagent too, or at their position', () => {
    const it = mount();
    const subagent = { type: 'subagent', sessionId: 'sub', title: 'sub', timeline: [tool('b')] };
    it.show([tool('a'), reply('text'), subagent, tool('a')], {}, [
      { id: 'top', position: 0 },
      { id: 'A1', toolCallId: 'a', position: 1 },
      { id: 'own', position: 2 },
      { id: 'B', toolCallId: 'b', position: 3 },
      { id: 'A2', toolCallId: 'a', position: 4 },
    ]);
    expect(order(it)).to.equal('top a A1 text own sub b B a A2');
  });

  it('keep their frame through a late match, a re-match and a growing conversation', async () => {
    const it = mount();
    it.show([reply('text')], {}, [{ id: 'A', position: 1 }]);
    await until(() => it.views[0].loads === 1);
    const { contentWindow } = it.views[0].firstChild;
    const timeline = [reply('text'), tool('a'), tool('b')];
    it.show(timeline, {}, [{ id: 'A', position: 1, toolCallId: 'a' }]);
    expect(order(it)).to.equal('text a A b');
    it.show([...timeline, ...many(600)], {}, [{ id: 'A', position: 1, toolCallId: 'b' }]);
    expect(order(it)).to.match(/^text a b A/);
    expect(it.views).to.have.length(1);
    expect(it.views[0].firstChild.contentWindow === contentWindow).to.be.true;
  });

  it('can fill the window from inside a skipped group', async () => {
    const { show, views } = mount();
    show(many(600), {}, [{ id: 'A', position: 1 }]);
    await frame();
    Object.assign(views[0], { popover: 'manual' }).showPopover();
    views[0].style.cssText = 'width:100%;height:100%;padding:0;border:0';
    await until(() => views[0].checkVisibility({ contentVisibilityAuto: true }));
    expect(views[0].offsetHeight).to.equal(document.documentElement.clientHeight);
  });

  for (const [name, leave] of Object.entries({
    'their call goes': (it) => it.show([]),
    'the conversation changes': (it) => it.show([], { id: 'other' }),
    'the transcript ends': (it) => it.transcript.dispose(),
  })) {
    it(`may save before they are removed, when ${name}`, async () => {
      const it = mount();
      it.show([], {}, [{ id: 'A', position: 0 }]);
      const [view] = it.views;
      let saved;
      view.teardown = () => new Promise((resolve) => (saved = resolve));
      leave(it);
      await frame();
      expect([view.isConnected, view.checkVisibility()]).to.eql([true, false]);
      saved();
      await until(() => !view.isConnected);
    });
  }
});
