// An authorization server's error text may quote a code or a token, so these hold only its error code.
import { InsecureTokenEndpointError, IssuerMismatchError } from '@modelcontextprotocol/client';
import { OAuthError, RegistrationRejectedError } from '@modelcontextprotocol/client';
import { messageOf, ProblemError } from '../../transport/problem.js';
import { SIGN_IN_REQUIRED } from './types.js';

export const SIGN_IN_DENIED = 'sign-in-denied';
export const SIGN_IN_FAILED = 'sign-in-failed';

/** It ends one request, which has not run. The connection stays open. */
export class SignInError extends ProblemError {}

export const signInRequired = (name: string): SignInError =>
  new SignInError({
    code: SIGN_IN_REQUIRED,
    message: `The MCP server “${name}” needs the user to sign in.`,
    remedy: 'Sign in from the chat, then try again.',
  });

export const signInFailed = (name: string, why: string, remedy = 'Try again.'): SignInError =>
  new SignInError({
    code: SIGN_IN_FAILED,
    message: `The sign-in to “${name}” failed: ${why}.`,
    remedy,
  });

export const signInExpired = (): SignInError =>
  new SignInError({
    code: 'sign-in-expired',
    message: 'This sign-in has expired, or a newer one has replaced it.',
    remedy: 'Start it again from the chat.',
  });

/** The authorization server is down, which says nothing about the tokens. */
export const outage = (name: string): SignInError =>
  signInFailed(
    name,
    'its authorization server cannot be reached',
    'location' in globalThis
      ? 'Check that it is running, and that its CORS headers and the page’s connect-src allow the request.'
      : 'Check that it is running, then try again.',
  );

export function explainSignIn(name: string, error: unknown): ProblemError {
  if (error instanceof ProblemError) return error;
  const report = 'Report it to whoever runs the server.';
  if (error instanceof TypeError) return outage(name);
  if (error instanceof IssuerMismatchError) {
    return signInFailed(name, 'the answer names another issuer than the expected one', report);
  }
  if (error instanceof InsecureTokenEndpointError) {
    return signInFailed(name, 'its token endpoint is not https', report);
  }
  if (error instanceof RegistrationRejectedError || /dynamic client/.test(messageOf(error))) {
    const remedy = 'Register a client there, and give its id as `oauth.clientId`.';
    return signInFailed(name, 'its authorization server does not register this client', remedy);
  }
  if (/^Protected resource/.test(messageOf(error))) {
    const remedy = 'Check that its `url` is the one that the server gives as its resource.';
    return signInFailed(name, 'its metadata is that of another resource', remedy);
  }
  if (!(error instanceof OAuthError)) {
    return signInFailed(name, 'its authorization server’s answer is not valid OAuth', report);
  }
  if (error.code === 'access_denied') {
    const message = `Access to “${name}” was not allowed.`;
    return new SignInError({ code: SIGN_IN_DENIED, message, remedy: 'Sign in again to allow it.' });
  }
  const code = /^[a-z_]{1,40}$/.test(error.code) ? error.code : 'an error';
  const remedy = 'Try again. If it recurs, check the server’s `oauth` settings.';
  return signInFailed(name, `its authorization server answered with ${code}`, remedy);
}
