// The page loads this file, so it imports no SDK.
import type { Problem } from '../../transport/problem.js';

/** The problem of a request that a server refuses until the user has signed in. It has not run. */
export const SIGN_IN_REQUIRED = 'sign-in-required';
/** The gateway's routes for the popup, below its `path`. */
export const START_PATH = '/oauth/start';
export const CALLBACK_PATH = '/oauth/callback';
/** The `type` of the messages between a page and its popup, and the name of their BroadcastChannel. */
export const POPUP_MESSAGE = 'acp-elements/sign-in';
/** Starts the `state` of a sign-in that a page finishes itself. */
export const PAGE_STATE = 'page.';
/** On a relay channel, a {@link SignInCommand} for the gateway. The server does not hear of it. */
export const SIGN_IN_METHOD = 'acp-elements/sign_in';
/** How long the user has for a sign-in. */
export const SIGN_IN_MS = 10 * 60_000;

/** All optional: by default the client registers itself, and asks for the scopes that the server names. */
export interface OAuthOptions {
  /** The id of a client that is registered with the authorization server. */
  clientId?: string;
  clientSecret?: string;
  /** The https URL of a client ID metadata document, for servers that take one. */
  clientMetadataUrl?: string;
  /** Space-separated scopes, beside those that the server's challenge names. */
  scope?: string;
  /** Where the popup returns, if not to the gateway's `/oauth/callback`. */
  redirectUri?: string;
}

export type SignInCommand =
  | { action: 'status' | 'dismiss' | 'sign-out' }
  | { action: 'begin'; redirectUri: string }
  /** `query` is that of the URL that the popup has returned to. */
  | { action: 'finish'; query: string };

/** What is stored of one user's sign-in to one server, without its secrets. */
export interface SignInStatus {
  /** Absent while signed out. It differs after each sign-in. */
  readonly grantId?: string;
  /** The server has asked for a sign-in, or for more scopes. */
  readonly required: boolean;
  /** A popup has been opened, and has not returned. */
  readonly pending: boolean;
  /** Why the last sign-in failed. */
  readonly problem?: Problem;
}

export interface SignInAnswer {
  /** Absent for a server that has never asked for a sign-in. */
  readonly status?: SignInStatus;
  /** After `begin`: the authorization URL for a page's server, and for the gateway's its `state`. */
  readonly url?: string;
  readonly state?: string;
}

/** Runs a command wherever the tokens are: in the Worker, or on the gateway. */
export type SignInControl = (command: SignInCommand) => Promise<SignInAnswer>;

/** The user's sign-in to a server that uses OAuth. */
export interface SignInState {
  readonly signedIn: boolean;
  /** The user is being asked to sign in or, if `signedIn`, to allow more. */
  readonly required: boolean;
  /** A call waits for that. */
  readonly waiting: boolean;
  /** A popup has been opened, and has not returned. */
  readonly pending: boolean;
  /** Why the last sign-in failed. */
  readonly problem?: Problem;
}
