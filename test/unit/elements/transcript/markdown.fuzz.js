import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Lexer } from 'marked';
import { ansiRuns } from '../../../../src/elements/transcript/drawing/ansi.js';
import { typeset } from '../../../../src/elements/transcript/drawing/formula.js';
import { textOf as shownText } from '../../../../src/elements/transcript/drawing/nodes.js';
import { DialectTokenizer } from '../../../../src/elements/transcript/markdown/dialect.js';
import { extensionsFor } from '../../../../src/elements/transcript/markdown/extensions.js';
import { lex } from '../../../../src/elements/transcript/markdown/lexer.js';
import { MarkdownStream } from '../../../../src/elements/transcript/markdown/stream.js';
import { fuzz, textOf } from '../../../support/fuzz.js';

const PIECES = [
  ...['\n', '\n', '\n\n', '\r\n', '\r', ' ', '  ', '    ', '\t', 'word', 'a'],
  ...['> ', '- ', '1. ', '# ', '```', '~~~', '---', '===', '|', '|-|', '- [x] '],
  ...['*', '**', '_', '~~', '`', '[', ']', '](', ')', '![', '[a]: b', '<', '>', '<!--', '\\', '&'],
  ...['<script>', 'javascript:x', 'http://a.test/', 'a@b.test'],
  ...['$', '$$', '\\(', '\\)', '\\[', '\\]', '[^1]', '[^1]: ', '[!TIP]', '重', '「', '<div>'],
];
const NAMES =
  /^(a|bdi|sup|m[a-z]+|blockquote|br|button|code|del|div|em|h[1-6]|hr|input|li|[ou]l|p|path|pre|span|strong|svg|table|tbody|td|th|thead|tr)$/;
const context = {
  t: (key) => key,
  decode: String,
  typeset,
  allowed: new Set(),
  isLive: () => false,
};

function check(tags, depth = 0) {
  assert.ok(depth < 200, 'the tags nest too deeply');
  for (const tag of tags) {
    if (typeof tag === 'string') continue;
    assert.match(tag.name, NAMES);
    assert.match(tag.attributes.href ?? 'mailto:', /^(https?|mailto):/);
    check(tag.children, depth + 1);
  }
}

function inPieces(text, size) {
  const stream = new MarkdownStream(context);
  let tags = [];
  for (let at = 0; at < text.length; at += size) tags = stream.write(text.slice(at, at + size));
  return tags;
}

fuzz(
  'the limits change nothing in short text',
  fc.property(textOf(PIECES, 30), (text) => {
    const options = {
      gfm: true,
      tokenizer: new DialectTokenizer(),
      extensions: extensionsFor(text),
    };
    assert.deepEqual([...lex(text, {})], [...new Lexer(options).lex(text)]);
  }),
);

fuzz(
  'text in pieces shows each word as often as the whole text does',
  fc.property(
    // A definition hides its words, and a stream cannot see one that follows its use.
    textOf(
      PIECES.filter((piece) => !/[\]$(]/.test(piece)),
      80,
    ).filter((text) => !text.includes(']:')),
    fc.integer({ min: 1, max: 40 }),
    (text, size) => {
      const [streamed, whole] = [inPieces(text, size), inPieces(text, Infinity)];
      const words = (tags) => shownText(tags).match(/word/g)?.length ?? 0;
      check(streamed);
      assert.equal(words(streamed), words(whole));
    },
  ),
);

fuzz(
  'a pattern that repeats gives shallow, harmless tags, and the text after it',
  fc.property(textOf(PIECES, 5), textOf(PIECES, 5), (opening, closing) => {
    const text = `${opening.repeat(300)}a${closing.repeat(300)}\n\n\n\nend`;
    const tags = inPieces(text, Infinity);
    check(tags);
    // Footnotes are drawn after the text.
    assert.match(shownText(tags), text.includes(']:') ? /end/ : /end$/);
  }),
  { runs: 20, examples: [['[^1]: &', '']] },
);

fuzz(
  'terminal output of any codes puts only colours into a style',
  fc.property(
    textOf([
      '\x1b',
      '\x1b[',
      '\x1b]',
      ';',
      '38;2;',
      '48;5;',
      '1',
      '999',
      'm',
      '\r',
      '\n',
      ')',
      'a',
    ]),
    (output) => {
      const styles = (tags) =>
        tags.flatMap((tag) =>
          tag.name ? [tag.attributes.style ?? '', ...styles(tag.children)] : [],
        );
      for (const style of styles(ansiRuns(output))) {
        assert.match(style, /^(--_(fg|tint):rgb\([\d, ]+\);?)*$/);
      }
    },
  ),
);
