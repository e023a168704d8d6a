export const changesStrings = {
  'changes.one': '1 file changed',
  'changes.many': '{count} files changed',
  'changes.none': 'No files changed',
  'changes.added': 'New',
  'changes.deleted': 'Deleted',
  'changes.more': '{count} more files are not listed.',
  'changes.loading': 'Loading…',
  'changes.notText': 'This file is binary, or too long to show.',
  'changes.notKept': 'This file is too large or unreadable, so it cannot be shown or reverted.',
  'changes.reported':
    'These are the edits that the agent reported. Its commands may have made more.',
  'changes.open': 'Open {name}',
  'changes.revert': 'Revert {name}',
  'changes.since': 'Everything since',
  'changes.prompt': 'Prompt {number}',
  'changes.revertSince': 'Revert',
  'changes.running': 'Changes can be reverted once the turn has ended.',
  'changes.conflict': 'These files have changed since. Revert them anyway? You can undo that.',
  'changes.confirm': 'Revert anyway',
  'changes.cancel': 'Cancel',
  'changes.revertedOne': '1 file was reverted.',
  'changes.revertedMany': '{count} files were reverted.',
  'changes.done': 'Reverted',
  'changes.undo': 'Undo',
};

export type ChangesStringKey = keyof typeof changesStrings;
