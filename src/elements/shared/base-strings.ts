/** The words of an element that has not connected. */
export const baseStrings = {
  'session.label': 'Agent',
  'session.transcript': 'Conversation',
  'session.greeting': 'What shall we work on?',
  'session.open': 'Open the chat',
  'session.close': 'Close the chat',
  'session.attention': 'Waiting for you or unread: {count}',
  'composer.label': 'Message',
  'composer.placeholder': 'Message the agent…',
  'composer.send': 'Send',
  'composer.stop': 'Stop',
  'status.idle': 'Not connected',
  'status.connecting': 'Connecting…',
  'status.ready': 'Ready',
  'status.running': 'Working…',
  'status.reconnecting': 'Reconnecting…',
  'status.auth-required': 'Sign-in needed',
  'status.error': 'Disconnected',
  'action.retry': 'Retry',
  'action.dismiss': 'Dismiss',
  'action.live': 'Try it live',
};

export type BaseStringKey = keyof typeof baseStrings;
