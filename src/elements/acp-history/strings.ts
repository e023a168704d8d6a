export const historyStrings = {
  'history.loading': 'Loading…',
  'history.none': 'No conversations yet.',
  'history.noMatch': 'No conversation matches “{search}”.',
  'history.more': 'Show more',
  'history.search': 'Search conversations',
  'history.today': 'Today',
  'history.yesterday': 'Yesterday',
  'history.undated': 'Earlier',
  'history.running': 'Running',
  'history.needs-user': 'Needs you',
  'history.unread': 'Unread',
  'history.stop': 'Stop {title}',
  'history.rename': 'Rename {title}',
  'history.newTitle': 'Title',
  'history.export': 'Export {title} as Markdown',
  'history.delete': 'Delete {title}',
  'history.confirm': 'Delete',
  'history.notify': 'Notify me when this tab is hidden',
};

export type HistoryStringKey = keyof typeof historyStrings;
