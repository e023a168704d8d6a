import type { Translate } from '../shared/strings.js';

export const strings = {
  'app.loading': 'Loading {app}…',
  'app.unnamed': 'the App',
  'app.inline': 'Back to the page',
  'app.fullscreen': 'Fullscreen',
  'app.pip': 'Picture-in-picture',
  'app.away': '{app} is open in its own panel.',
  'app.showConversation': 'Show the conversation',
  'app.hideConversation': 'Hide the conversation',
  'app.closed': '{app} is closed.',
  'app.reopen': 'Reopen',
  'app.retry': 'Try again',
  'app.signIn': 'Sign in',
  'app.dismiss': 'Dismiss',
  'app.decline': 'Cancel',
  'app.confirmMessage': '{app} wants to send this to the agent',
  'app.send': 'Send',
  'app.confirmLink': '{app} wants to open a link',
  'app.open': 'Open',
  'app.confirmDownload': '{app} wants to save to your device',
  'app.download': 'Download',
  'app.sent': 'Sent to the agent: {text}',
  'app.waiting': 'The conversation is waiting for your answer.',
  'app.tooManyMessages': '{app} has reached its limit of {count} messages a minute.',
  'app.afresh': 'Started afresh: no saved state',
  'app.linkRefused': '{app} cannot open {url}: only http, https and mailto links are allowed.',
  'app.messageRefused': 'The message from {app} was not sent. {reason}',
  'app.callFailed': 'A request from {app} to its server failed. {reason}',
  'app.saveFailed': 'Your work in {app} was not saved. {reason}',
  'app.storageRefused': 'The storage is full or blocked, so a reload may lose it.',
  'app.downloadFailed': 'The download from {app} failed. {reason}',
  'app.storageFull': 'Your latest work in {app} was not saved, because its storage is full.',
  'app.alert': '{app} says: {text}',
  'app.question': '{app} asked “{text}” and was answered no, because this page allows no dialogs.',
  'app.result': 'Result',
} as const;

export type ViewStringKey = keyof typeof strings;

export type Words = Translate<ViewStringKey>;
