import { default_renderer, parser, parser_write } from 'streaming-markdown';
import { offerPeer } from './frames.js';

const main = document.body.appendChild(document.createElement('main'));
const markdown = parser(default_renderer(main));
offerPeer({
  write: (chunk) => parser_write(markdown, chunk),
  flush: () => (main.scrollTop = main.scrollHeight),
});
