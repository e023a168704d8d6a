export const composerStrings = {
  'mentions.label': 'Mentions',
  'mentions.searching': 'Searching…',
  'mentions.none': 'No matches',
  'mentions.partial': 'This folder is too large to search in full.',
  'editing.forks':
    'Editing a prompt. Sending starts a new conversation from that point. Files stay as they are.',
  'editing.remembers':
    'This agent cannot go back. It will get this as a new prompt, and still remember the rest.',
};

export type ComposerStringKey = keyof typeof composerStrings;
