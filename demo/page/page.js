import { takeToken } from './token.js';

const THEME_KEY = 'acp-elements-demo:theme';
const ACCENTS = ['indigo', 'teal', 'rose', 'amber'];

const root = document.documentElement;
const session = document.querySelector('#session');
const tour = document.querySelector('#tour');

function toggle(button, pressed, changed) {
  button.ariaPressed = pressed;
  button.addEventListener('click', () => {
    button.ariaPressed = pressed = !pressed;
    changed(pressed);
  });
}

function chooseTheme(dark) {
  root.dataset.theme = dark ? 'dark' : 'light';
  try {
    localStorage.setItem(THEME_KEY, root.dataset.theme);
  } catch {
    // Where storage is refused, the choice lasts until the page is left.
  }
}

const { theme } = root.dataset;
toggle(
  document.querySelector('#theme'),
  theme ? theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches,
  chooseTheme,
);

// The devtools are there from the start, so that they have the traffic from before they are shown.
toggle(document.querySelector('#inspect'), false, (open) => {
  document.querySelector('acp-devtools').hidden = !open;
});

// Only the scripted agent knows these commands.
session.addEventListener('acp-status', () => {
  const agent = session.session?.client.getSnapshot().gateway?.agent;
  if (agent) tour.hidden = agent !== 'demo';
});

for (const button of tour.querySelectorAll('button')) {
  // The element shows a failure itself.
  button.addEventListener('click', () => session.prompt(button.value).catch(() => {}));
}

session.tools = [
  {
    name: 'set_accent',
    title: 'Change the page’s accent colour',
    description: 'Changes the accent colour of the page that the user is looking at.',
    inputSchema: {
      type: 'object',
      properties: { color: { type: 'string', enum: ACCENTS } },
      required: ['color'],
    },
    execute({ color }) {
      if (!ACCENTS.includes(color)) throw new Error(`Choose one of: ${ACCENTS.join(', ')}.`);
      root.dataset.accent = color;
      return `The page is now ${color}.`;
    },
  },
];

if (session.hasAttribute('src')) {
  session.token = takeToken() ?? undefined;
  session.setAttribute('connect', 'visible');
  // Pasting a new link over an old one changes only the fragment, which loads nothing.
  addEventListener('hashchange', () => location.reload());
}
