// streaming-markdown with the element's work: the same socket, look and highlighter. Where there
// is a choice it gets the cheaper one: it colours a block of code once, when the block is complete.
import highlighter from 'highlight.js/lib/core';
import javascript from 'highlight.js/lib/languages/javascript';
import * as smd from 'streaming-markdown';
import { LAST_WORDS } from '../lab/texts.js';
import { connectAgent } from './agent-socket.js';
import { frame } from './frames.js';

const STYLE = `
  main { box-sizing: border-box; padding: 6px 48px; overflow-wrap: anywhere; color: #1c1c21 }
  main :is(p, ul, blockquote), .box { margin: 0.75em 0 0 }
  h2 { margin: 1.2em 0 0; font-size: 1.2em; font-weight: 650; line-height: 1.3 }
  li, main li > ul { margin-top: 0.2em }
  li::marker, .bar, blockquote, .hljs-comment { color: #62626c }
  strong { font-weight: 620 }
  a { color: #4f46e5; text-underline-offset: 0.15em }
  blockquote { padding-left: 1em; border-left: 3px solid #ddd }
  :not(pre) > code { padding: 0.1em 0.35em; border-radius: 0.35em; background: #eee; font: 0.88em monospace }
  .box { border: 1px solid #ddd; border-radius: 10px; overflow-x: auto }
  .code { background: #f7f7f8; overflow: clip }
  .bar { display: flex; align-items: center; justify-content: space-between; height: 32px; padding: 0 12px }
  .bar button { border: 0; background: none; color: inherit }
  pre { margin: 0; padding: 0 12px 10px; overflow: auto; font: 0.88em/1.55 monospace }
  table { width: 100%; border-spacing: 0; font-size: 0.95em }
  thead { background: #f7f7f8 }
  th, td { padding: 6px 12px; text-align: start }
  td { border-top: 1px solid #ddd }
  .hljs-keyword { color: #8626c4 }
  .hljs-string { color: #17753a }
  .hljs-number { color: #a8460b }
  .hljs-title { color: #1d54c9 }`;

highlighter.registerLanguage('js', javascript);
document.head.appendChild(document.createElement('style')).textContent = STYLE;
const main = document.body.appendChild(document.createElement('main'));

function putInBox(block, className, bar = '') {
  const box = Object.assign(document.createElement('div'), { className, innerHTML: bar });
  block.replaceWith(box);
  box.append(block);
}

const plain = smd.default_renderer(main);
const open = ({ nodes, index }) => nodes[index];
const parser = smd.parser({
  ...plain,
  add_token(data, type) {
    plain.add_token(data, type);
    if (type === smd.TABLE) putInBox(open(data), 'box');
    if (type === smd.CODE_FENCE) {
      const bar = '<div class="bar">js<button>Copy</button></div>';
      putInBox(open(data).parentElement, 'box code', bar);
    }
  },
  end_token(data) {
    const code = open(data);
    if (code.parentElement?.localName === 'pre') {
      code.innerHTML = highlighter.highlight(code.textContent, { language: 'js' }).value;
    }
    plain.end_token(data);
  },
});

const { gateway, token } = Object.fromEntries(new URLSearchParams(location.search));
const agent = connectAgent(gateway, token);
await agent.ready;

window.bench = {
  /** Draws in the frame after text has come, and only then asks the agent for more. */
  async stream({ kb }) {
    const pacer = new WebSocket(location.origin.replace('http', 'ws'));
    await new Promise((resolve) => (pacer.onopen = resolve));
    let waiting = '';
    function draw() {
      smd.parser_write(parser, waiting);
      waiting = '';
      main.scrollTop = main.scrollHeight;
      pacer.send('');
    }
    await agent.prompt({ script: 'stream', kind: 'mixed', kb, pacer: pacer.url }, (text) => {
      if (!waiting) requestAnimationFrame(draw);
      waiting += text;
    });
    await frame();
    smd.parser_end(parser);
    await frame();
    pacer.close();
    if (!main.lastChild.textContent.includes(LAST_WORDS)) throw new Error('Text is missing.');
    return 1;
  },
};
