import { createElement } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { Streamdown } from 'streamdown';
import { offerPeer } from './frames.js';

const main = document.body.appendChild(document.createElement('main'));
const root = createRoot(main);
let text = '';
offerPeer({
  write: (chunk) => (text += chunk),
  flush() {
    flushSync(() => root.render(createElement(Streamdown, { isAnimating: true }, text)));
    main.scrollTop = main.scrollHeight;
  },
});
