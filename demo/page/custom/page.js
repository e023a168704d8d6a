import { takeToken } from '../token.js';
import { diagram } from './diagram.js';
import { icon } from './icons.js';
import { weatherCard } from './weather.js';

const session = document.querySelector('#session');
const trips = document.querySelector('#trips');

function thumb(label, rotate) {
  const svg = icon('thumb');
  svg.style.rotate = rotate;
  return {
    label,
    icon: svg,
    run({ text }) {
      document.querySelector('#feedback').textContent = `${label}: “${text.split('\n')[0]}”`;
    },
  };
}

session.renderers = { tool: weatherCard, code: diagram };
session.actions = [thumb('Helpful', '0deg'), thumb('Not helpful', '180deg')];

// <acp-requests> shows a failure.
document.querySelector('#new').onclick = () => session.newSession().catch(() => {});

document.querySelector('#forecast').onclick = () => {
  session.draft = 'What is the weather in ';
  session.focus();
};

// On a phone the history is a drawer.
trips.onclick = () => (trips.ariaExpanded = trips.ariaExpanded === 'false');
session.addEventListener('acp-status', () => (trips.ariaExpanded = false));

session.token = takeToken() ?? undefined;
session.setAttribute('connect', 'visible');
