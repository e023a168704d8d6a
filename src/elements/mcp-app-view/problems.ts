import type { AppCall } from '../../apps/types.js';
import { EMBEDDERS_META, type Refusal } from '../../sandbox/messages.js';
import type { Problem } from '../../transport/problem.js';

const USE_SANDBOX_URL =
  'Serve sandbox.html without that policy, and give its address in the sandbox-url attribute.';
const MAX_REASON = 300;
const TELL_AUTHOR = 'Try again, and tell the App’s author if it keeps happening.';

export const refused = (reason: Refusal): Problem =>
  ({
    version: {
      code: 'sandbox-version',
      message: 'The page at sandbox-url comes from another version of acp-elements.',
      remedy: 'Replace it with this version’s sandbox.html.',
    },
    origin: {
      code: 'sandbox-origin',
      message: 'The page at sandbox-url does not lend its origin to this page.',
      remedy: `List ${location.origin} in its <meta name="${EMBEDDERS_META}">, or turn dedicatedOrigin off.`,
    },
    'trusted-types': {
      code: 'sandbox-blocked',
      message:
        'This page’s Content Security Policy forbids the Trusted Types policy acp-elements-sandbox.',
      remedy: USE_SANDBOX_URL,
    },
  })[reason];

export const silent = (url: string | undefined): Problem =>
  url
    ? {
        code: 'sandbox-unreachable',
        message: `The sandbox page at ${url} did not start.`,
        remedy:
          'Check that sandbox-url points to sandbox.html, that frame-src allows it, and that no Content Security Policy header forbids its script.',
      }
    : {
        code: 'sandbox-blocked',
        message: 'This page’s Content Security Policy keeps Apps from running.',
        remedy: USE_SANDBOX_URL,
      };

export const SHARED_ORIGIN: Problem = {
  code: 'sandbox-origin',
  message: 'An App cannot run with this page’s own origin.',
  remedy: 'With dedicatedOrigin, set sandbox-url to a copy of sandbox.html on another origin.',
};

export const notStarted = (ms: number, faults: readonly string[]): Problem => ({
  code: 'app-not-started',
  message: `The App has not answered within ${ms / 1000} seconds.`,
  remedy: 'Look in the browser’s console for its errors, or try again.',
  ...(faults.length > 0 && { detail: faults.join('\n') }),
});

export const flooded = (perSecond: number): Problem => ({
  code: 'app-flooded',
  message: `The App was stopped for going far beyond its limit of ${perSecond} requests a second.`,
  remedy: TELL_AUTHOR,
});

export const KEEPS_LEAVING: Problem = {
  code: 'app-navigated',
  message: 'The App keeps reloading or trying to go to another page.',
  remedy: TELL_AUTHOR,
};

export const SIGN_IN: Problem = {
  code: 'sign-in-required',
  message: 'This App’s server needs you to sign in.',
  remedy: 'The App goes on once you have.',
};

export const toolFailed = ({ server, tool, result }: AppCall): Problem => ({
  code: 'tool-failed',
  message: `The tool “${tool.name}” of the MCP server “${server}” failed: ${summary(result)}`,
  remedy: 'Check its arguments and the server, then try again.',
});

function summary(result: AppCall['result']): string {
  const texts = (result?.content ?? []).flatMap((block) =>
    block.type === 'text' ? block.text : [],
  );
  const text = texts.join(' ').trim() || 'it gave no reason.';
  return text.length > MAX_REASON ? `${text.slice(0, MAX_REASON)}…` : text;
}

export const badArguments = (cause: string): Problem => ({
  code: 'bad-arguments',
  message: `The view’s arguments are not a JSON object: ${cause}`,
  remedy: 'Write them like arguments=\'{"city": "Oslo"}\'.',
});

export const missing = (name: 'server' | 'tool'): Problem => ({
  code: `no-${name}`,
  message: `The view has no ${name}.`,
  remedy: `Set its ${name} attribute.`,
});

export const noConversation = (id: string): Problem => ({
  code: 'no-conversation',
  message: `No conversation element has the id "${id}".`,
  remedy: 'Set the for attribute to the id of one in the same document or shadow root.',
});

export const pageNotAllowed = (url: string): Problem => ({
  code: 'app-page-blocked',
  message: `The App is a page at ${new URL(url).origin}, which may not be framed here.`,
  remedy: 'Add that origin to appSandbox.csp.frameDomains.',
});

export const FRAMES_NEED_ORIGIN =
  'Pages that this App embeds get a null origin, which breaks most players and maps. To give them their own, set sandbox-url to another origin and appSandbox.dedicatedOrigin to true.';

export const NO_DIALOGS = 'No dialog was opened. To allow them, set appSandbox.dialogs to true.';

export const notADomain = (entry: unknown): string =>
  `Ignored ${JSON.stringify(entry)} in the App’s CSP: write scheme://host[:port][/path].`;
