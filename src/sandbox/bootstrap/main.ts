/**
 * The first script in an App's frame. It makes the sandbox look like an ordinary host to the App.
 * It confines nothing: the frames and their CSP do that.
 */
import type { BootstrapSetup } from '../reports.js';
import { readSetup } from '../setup.js';
import { asDefault } from './as-default.js';
import { reportFaults } from './faults.js';
import { connectHost } from './host.js';
import { routeLinks } from './links.js';
import { installShims } from './shims.js';
import { watchStaticPage } from './static-page.js';
import { onUserInput } from './user-input.js';

const setup = readSetup<BootstrapSetup>();
const host = connectHost();
const { tellRelay } = host;

installShims(host, setup);
routeLinks(host);
watchStaticPage(host, setup.adapted, reportFaults(host));

onUserInput(() => tellRelay('input'));
addEventListener(
  'pagehide',
  (event) => event.isTrusted && !event.persisted && tellRelay('left'),
  true,
);
asDefault('keydown', (event) => event.isTrusted && event.key === 'Escape' && tellRelay('escape'));
asDefault('submit', (event) => {
  const method =
    event.submitter?.getAttribute('formmethod') ?? (event.target as Element).getAttribute('method');
  if (method?.toLowerCase() !== 'dialog') event.preventDefault();
});
