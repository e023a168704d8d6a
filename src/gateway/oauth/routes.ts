import { createHash } from 'node:crypto';
import { signInFailed } from '../../mcp/oauth/problems.js';
import { CALLBACK_PATH, PAGE_STATE, START_PATH } from '../../mcp/oauth/types.js';
import type { GatewaySettings } from '../config/settings.js';
import type { Authenticator } from '../http/authenticator.js';
import { publicProblem } from '../http/respond.js';
import { byMethod, type HttpExchange, type Handler, type RouteTable } from '../http/router.js';
import { sendPopupPage, type PopupPage } from './popup-page.js';
import type { SignIns } from './sign-ins.js';

/**
 * Only the browser that has passed the start route may finish a sign-in. Otherwise a user could send
 * the authorization URL to someone else, and get that person's account as their own.
 */
const cookieFor = (state: string): string =>
  `acp-sign-in-${createHash('sha256').update(state).digest('hex').slice(0, 24)}=1`;

/** The popup's pages. They need no token, since the `state` names the user. */
export function signInRoutes(
  signIns: SignIns,
  { origins }: GatewaySettings,
  authenticator: Authenticator,
): RouteTable {
  const page = (answer: (exchange: HttpExchange, state: string) => Promise<PopupPage>): Handler =>
    byMethod({
      async GET(exchange: HttpExchange) {
        const { request, response, query } = exchange;
        authenticator.checkHost(request);
        try {
          sendPopupPage(response, 200, await answer(exchange, query.state ?? ''));
        } catch (error) {
          const { message, remedy } = publicProblem(error);
          sendPopupPage(response, 400, { title: 'Not signed in', text: `${message} ${remedy}` });
        }
      },
    });

  return {
    [START_PATH]: page(async (_, state) => {
      const { server, authorization } = await signIns.find(state);
      const url = await authorization.pendingUrl(state);
      return {
        title: `Sign in to ${server}`,
        text: 'Continue only if you have just pressed Sign in yourself. If someone sent you this link, it would give them your account.',
        task: { step: 'start', url, cookie: cookieFor(state), origins },
      };
    }),

    [CALLBACK_PATH]: page(async ({ request, query }, state) => {
      if (state.startsWith(PAGE_STATE)) {
        return {
          title: 'Returning to the chat',
          text: 'If this window stays open, it cannot reach the chat’s page. The site must then set `oauth.redirectUri` to a page of its own origin.',
          task: { step: 'hand-over', origins },
        };
      }
      const { server, authorization } = await signIns.find(state);
      if (!request.headers.cookie?.split(/;\s*/).includes(cookieFor(state))) {
        const remedy = 'Allow cookies for this site, and start it again from the chat.';
        throw signInFailed(server, 'it was not started in this browser', remedy);
      }
      await authorization.finish(new URLSearchParams(query));
      const text = 'You can close this window.';
      return { title: `Signed in to ${server}`, text, task: { step: 'close' } };
    }),
  };
}
