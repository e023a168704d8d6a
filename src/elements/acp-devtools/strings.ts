export const devtoolsStrings = {
  'devtools.label': 'Devtools',
  'devtools.acp': 'ACP',
  'devtools.mcp': 'MCP',
  'devtools.app': 'Apps',
  'devtools.audit': 'Audit',
  'devtools.filter': 'Filter',
  'devtools.clear': 'Clear',
  'devtools.record': 'Record',
  'devtools.recordHint': 'Save the conversation so far as a recording',
  'devtools.in': 'Received',
  'devtools.out': 'Sent',
  'devtools.empty': 'Nothing here yet.',
  'devtools.noMatch': 'Nothing matches the filter.',
  'devtools.noTarget': 'No conversation has the id “{id}”. Set for to the id of an <acp-session>.',
  'devtools.earlier': 'Show earlier',
};

export type DevtoolsStringKey = keyof typeof devtoolsStrings;
