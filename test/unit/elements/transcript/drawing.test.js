import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { decodeHTMLStrict } from 'entities/decode';
import fc from 'fast-check';
import { baseName, toolTitle } from '../../../../src/elements/shared/names.ts';
import { firstLineOf, readToolText } from '../../../../src/elements/transcript/cards/tool-text.ts';
import { ansiRuns } from '../../../../src/elements/transcript/drawing/ansi.ts';
import { diffOf } from '../../../../src/elements/transcript/drawing/diff.ts';
import { typeset } from '../../../../src/elements/transcript/drawing/formula.ts';
import { highlight } from '../../../../src/elements/transcript/drawing/highlight.ts';
import { textOf } from '../../../../src/elements/transcript/drawing/nodes.ts';
import { MarkdownStream } from '../../../../src/elements/transcript/markdown/stream.ts';
import { chunkEnds, chunkSizes, documents, LONG } from '../../../fixtures/transcript/markdown.js';
import { OVER_LIMIT, table } from '../../../fixtures/transcript/over-limit.js';
import { WRITTEN } from '../../../fixtures/transcript/written.js';

const context = {
  t: (key) => key,
  decode: decodeHTMLStrict,
  typeset,
  allowed: new Set(),
  isLive: () => false,
};
const whole = (text) => new MarkdownStream(context).write(text);
const all = (tags) =>
  tags.flatMap((tag) => (typeof tag === 'string' ? [] : [tag, ...all(tag.children)]));
const named = (tags, name) => all(tags).filter((tag) => tag.name === name);

/** A short notation, such as `p(a em(b))`, with the attributes that carry meaning. */
function outline(tags) {
  const one = ({ name, attributes, children }) => {
    if (attributes.class === 't-bar' || name === 'svg') return '';
    if (name === 'div' || name === 'bdi' || (name === 'span' && !attributes.title))
      return outline(children);
    const shown = ['href', 'src', 'title', 'start', 'value', 'align', 'checked'].filter(
      (key) => attributes[key] !== undefined,
    );
    return `${name}${shown.map((key) => `[${key}=${attributes[key]}]`).join('')}(${outline(children)})`;
  };
  return tags.map((tag) => (typeof tag === 'string' ? tag : one(tag))).join('');
}

describe('Markdown', () => {
  for (const [source, expected] of [
    ['## A *b* **c** ~~d~~ `<e>`', 'h2(A em(b) strong(c) del(d) code(<e>))'],
    ['snake_case_name, 2 * 3 and \\*x\\*', 'p(snake_case_name, 2 * 3 and *x*)'],
    ['a  \nb<br>c', 'p(abr()bbr()c)'],
    ['&copy; &#38;amp; &nope; `&lt;`', 'p(© &amp; &nope; code(&lt;))'],
    ['3. a\n   - b\n4. c', 'ol[start=3](li(p(a)ul(li(p(b))))li[value=4](p(c)))'],
    ['- [x] a\n\n- [ ] b', 'ul(li(input[checked=]()p(a))li(input()p(b)))'],
    ['> a\nb', 'blockquote(p(a\nb))'],
    ['```js\n<b>\n\n*x*\n```', 'pre(code(<b>\n\n*x*))'],
    [
      'a|b\n:-|-:\n`x\\|y`',
      'table(thead(tr(th[align=left](a)th[align=right](b)))tbody(tr(td[align=left](code(x|y))td[align=right]())))',
    ],
    ['www.example.com.', 'p(a[href=http://www.example.com/](www.example.com).)'],
    [
      '[a][r]\n\n[r]: https://example.com/?a&amp;b "T"',
      'p(a[href=https://example.com/?a&b][title=T](a))',
    ],
    ['<script>alert(1)</script>', 'p(<script>alert(1)</script>)'],
    ['a <img src=x onerror=y> b', 'p(a <img src=x onerror=y> b)'],
    [
      '[a](javascript:x) [b](jav&#9;ascript:x)',
      'p(span[title=javascript:x](a) span[title=jav\tascript:x](b))',
    ],
    [
      '<data:text/html,x> [b](/logout)',
      'p(span[title=data:text/html,x](data:text/html,x) span[title=/logout](b))',
    ],
    [
      '![a](data:image/png;base64,AA) ![b](/track) ![c](//host/x)',
      'p(img[src=data:image/png;base64,AA]() b c)',
    ],
  ]) {
    it(`draws ${JSON.stringify(source)}`, () => assert.equal(outline(whole(source)), expected));
  }

  for (const [source, expected] of WRITTEN) {
    it(`keeps the meaning of ${JSON.stringify(source)}`, () => {
      const stream = new MarkdownStream(context);
      const streamed = [...source].map((character) => stream.write(character)).at(-1);
      // A footnote that is defined after its use is known only to the final pass.
      for (const tags of source.includes('[^') ? [whole(source)] : [whole(source), streamed]) {
        (expected.test ? assert.match : assert.equal)(outline(tags), expected);
      }
    });
  }

  for (const [source, expected] of [
    ['React هي مكتبة لبناء الواجهات', 'rtl'],
    ['`npm install --save-dev it` ואז הרץ', 'rtl'],
    ['- `a` ראשון\n- שני', 'rtl'],
    ['The word שלום means peace.', 'ltr'],
    ['```\nשלום עולם\n```', 'ltr'],
  ]) {
    it(`lays out ${JSON.stringify(source)} as ${expected}`, () =>
      assert.equal(whole(source)[0].attributes.dir, expected));
  }

  it('shows text that is nested too deeply to parse as it is', () => {
    const source = `${'>'.repeat(8000)} deep`;
    assert.match(textOf(whole(source)), /deep$/);
  });

  for (const [name, source] of Object.entries(OVER_LIMIT)) {
    it(`shows ${name} as plain text, and the blocks around it as usual`, () => {
      const tags = whole(`# Before\n\n${source}\n\n- *after*`);
      assert.match(outline(tags), /^h1\(Before\)p\([^]*\)ul\(li\(p\(em\(after\)\)\)\)$/);
      assert.equal(textOf(tags), `Before${source}after`);
    });
  }

  it('draws what is just within the limits', () => {
    assert.equal(named(whole(`${'> - '.repeat(16)}a\nlazy`), 'li').length, 16);
    assert.equal(named(whole(`${'>'.repeat(32)} a`), 'blockquote').length, 32);
    assert.equal(named(whole(`${'>'.repeat(33)} a`), 'blockquote').length, 0);
    assert.equal(named(whole(table(100, 10)), 'td').length, 1000);
    assert.equal(named(whole('- a\n  - *b*\n    - c\n'.repeat(1000)), 'em').length, 1000);
    assert.equal(named(whole(`- a\n${'  one of many lines\n'.repeat(300)}`), 'li').length, 1);
  });

  it('loses and doubles nothing when it splits a long block', () => {
    assert.equal(textOf(named(whole(LONG.code(500)), 'code')), LONG.code(500).slice(6, -4));
    assert.equal(named(whole(LONG.table(500)), 'tr').length, 501);
    assert.deepEqual(
      named(whole(LONG.list(100)), 'ol').map(({ attributes }) => attributes.start),
      ['5', '45', '85'],
    );
    assert.equal(textOf(whole(LONG.paragraph(500))), LONG.paragraph(500).replace(/[*`]/g, ''));
    assert.equal(textOf(whole(LONG.unspaced(500))), LONG.unspaced(500));
  });

  it('draws any chunking as it draws the whole text, even before the final pass', () => {
    const property = fc.property(documents(), chunkSizes, (text, sizes) => {
      const stream = new MarkdownStream(context);
      let tags;
      let written = 0;
      for (const end of chunkEnds(text, sizes))
        tags = stream.write(text.slice(written, (written = end)));
      assert.equal(JSON.stringify(tags), JSON.stringify(whole(text)));
    });
    fc.assert(property, { seed: 7, numRuns: 100 });
  });

  it('settles a block as soon as another starts after a blank line, unless it could go on', () => {
    for (const [block, settles] of [
      ['Some text.', true],
      ['> A quote', true],
      ['```\ncode\n```', true],
      ['- An item', false],
      ['    indented', false],
    ]) {
      const stream = new MarkdownStream(context);
      stream.write(`${block}\n\nN`);
      assert.equal(stream.unsettled === 1, settles, block);
    }
  });

  const mixed = (count) => '## Part\n\nSome text.\n\n- a\n- b\n\n'.repeat(count);
  for (const [name, make] of Object.entries({ ...LONG, mixed })) {
    it(`reads again only a bounded end of one long ${name}`, () => {
      const text = make(2000);
      const stream = new MarkdownStream(context);
      for (let at = 0; at < text.length; at += 500) {
        stream.write(text.slice(at, at + 500));
        assert.ok(stream.unsettled < 6000, `${stream.unsettled} characters at ${at}`);
      }
    });
  }
});

it('leaves code uncoloured where a grammar would be slow or would nest without end', async () => {
  await new Promise((ready) => highlight('a', 'js', ready) && ready());
  assert.equal(textOf(highlight('const a = `${b}`;', 'js')), 'const a = `${b}`;');
  for (const code of ['a,'.repeat(600), `${'a '.repeat(50)}\n`.repeat(20), '`${\n'.repeat(99)]) {
    assert.equal(highlight(code, 'js'), undefined);
  }
});

describe('diffs', () => {
  const lines = ({ rows }) =>
    rows.map(
      ({ attributes: a, children }) =>
        `${a['data-number'] ?? '…'}${a['data-sign'] ?? ''}${textOf(children)}`,
    );

  it('shows changes with their numbers and three lines around them', () => {
    const before = [...'abcdefghijklmn'].join('\n');
    const diff = diffOf(before, before.replace('a', 'A\nA2').replace('\nm', ''));
    assert.deepEqual(lines(diff), [
      '1-a',
      '1+A',
      '2+A2',
      '3 b',
      '4 c',
      '5 d',
      '…',
      '11 j',
      '12 k',
      '13 l',
      '13-m',
      '14 n',
    ]);
    assert.deepEqual([diff.added, diff.removed], [2, 2]);
  });

  it('marks the words that changed in a line', () => {
    const { rows } = diffOf('const limit = 10;\n', 'const limit = 20;\n');
    assert.deepEqual(
      named(rows, 'mark').map(({ children }) => textOf(children)),
      ['10', '20'],
    );
  });

  it('numbers a fragment from its place, or not at all', () => {
    assert.deepEqual(lines(diffOf('a', 'b\nc', { firstLine: 40 })), ['40-a', '40+b', '41+c']);
    assert.deepEqual(lines(diffOf('a', 'a\nb', { firstLine: null })), ['… a', '…+b']);
    const diff = { type: 'diff', path: '/f', oldText: 'a\nb\nc', newText: 'a\nB\nc' };
    const at = (line, item = diff) =>
      firstLineOf(item, { content: [item], locations: [{ path: '/f', line }] });
    assert.deepEqual([at(undefined), at(40), at(2)], [null, null, 1]);
    assert.equal(at(40, { ...diff, newText: 'A\nb\nc' }), 40);
    assert.equal(at(undefined, { ...diff, oldText: null }), 1);
  });

  for (const [before, after, signs] of [
    ['a\n', 'a', ['no newline']],
    ['a\r\n', 'a\n', ['␍']],
    ['a\nb\r\n', 'A\nb\n', ['␍']],
    ['a\n', 'a  \n', ['·', '·']],
    ['\ta\n', '  a\n', ['→', '·', '·']],
    ['a b\n', 'a\u00a0b\n', ['·', '‹U+00A0›']],
    ['ab\n', '\ufeffa\u200bb\u202e\n', ['‹U+FEFF›', '‹U+200B›', '‹U+202E›']],
    ['a\r\nb\r\n', 'a\r\nc\r\n', []],
  ]) {
    it(`shows what differs between ${JSON.stringify([before, after])}`, () => {
      const shown = all(diffOf(before, after, { unended: 'no newline' }).rows).flatMap(
        ({ attributes: a }) => a['data-name'] ?? a['data-space'] ?? a['data-note'] ?? [],
      );
      assert.deepEqual(shown, signs);
    });
  }

  it('names a change of all line ends once, beside the real change', () => {
    const { lineEnds, added } = diffOf('a\r\nb\r\nc\r\n', 'a\nB\nc\n');
    assert.deepEqual([lineEnds, added], [{ from: 'CRLF', to: 'LF' }, 1]);
  });

  it('shows a huge rewrite as all removed and all added', () => {
    const file = (word) => Array.from({ length: 1500 }, (_, n) => `${word} ${n}\n`).join('');
    const diff = diffOf(file('old'), file('new'));
    assert.deepEqual(
      [diff.added, diff.removed, named(diff.rows, 'ins').length],
      [1500, 1500, 1500],
    );
  });
});

describe('terminal output', () => {
  for (const [output, expected] of [
    ['\x1b[1;31mred\x1b[0m <b>', 'red <b>'],
    ['10%\r\x1b[2K50%\r100%\r\ndone', '100%\ndone'],
    [
      '\x1b]0;title\x07\x1b[?25la\x1b(B\x1b[m \x1b]8;;https://example.com\x1b\\b\x1b]8;;\x1b\\',
      'a b',
    ],
    ['half \x1b[3', 'half '],
    ['N\bNA\bA _\bx|\b/\bok\x07', 'NA xok'],
    ['Total: 10\rTOTAL\r\n', 'TOTAL: 10\n'],
    ['a 1%\nb 1%\n\x1b[2A\x1b[2Ka ok\n\x1b[Kb ok\n', 'a ok\nb ok\n'],
    ['wait\x1b[1G\x1b[0Kgo', 'go'],
    ['a\0b\x1bz\x7f\x0c\u202e', 'a␀b␛z␡␌‹U+202E›'],
    ['\x1b]0;never ended\nkept', '␛]0;never ended\nkept'],
  ]) {
    it(`shows ${JSON.stringify(output)}`, () => assert.equal(textOf(ansiRuns(output)), expected));
  }

  it('keeps a colour across lines', () => {
    const colored = all(ansiRuns('\x1b[38;2;1;2;3ma\nb\x1b[0mc')).filter(({ attributes }) =>
      attributes.style?.includes('1, 2, 3'),
    );
    assert.equal(textOf(colored), 'ab');
  });
});

for (const [text, call, expected] of [
  ['w*h*2', { kind: 'read' }, ['verbatim', 'w*h*2']],
  ['````py\n```\n````\n', { kind: 'read' }, ['verbatim', '```']],
  ['```\na\n```\n```\nb\n```', { kind: 'read' }, ['verbatim', '```\na\n```\n```\nb\n```']],
  ['a\rb', { kind: 'read' }, ['verbatim', 'a\rb']],
  ['```console\na\rb\n```', { kind: 'execute' }, ['terminal', 'a\rb']],
  ['{"__a__":1}', {}, ['verbatim', '{"__a__":1}']],
  ['in __init__', { status: 'failed' }, ['verbatim', 'in __init__']],
  ['**Found**', { kind: 'fetch' }, ['markdown', '**Found**']],
]) {
  it(`shows ${JSON.stringify(text)} of ${JSON.stringify(call)} as ${expected[0]}`, () => {
    const read = readToolText(text, call);
    assert.deepEqual([read.format, read.text], expected);
  });
}

it('names tools and files for people', () => {
  assert.deepEqual(['mcp__my_crm__find_contact', 'Read a__b.py'].map(toolTitle), [
    'my_crm: find contact',
    'Read a__b.py',
  ]);
  assert.deepEqual(
    ['file:///a/my%20notes.md#L3', 'https://a.test/100%.txt?a=b/c', 'C:\\a\\b%20#1.md'].map(
      baseName,
    ),
    ['my notes.md', '100%.txt', 'b%20#1.md'],
  );
});
