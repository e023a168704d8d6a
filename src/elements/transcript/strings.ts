import { translator, type StringOverrides, type Translate } from '../shared/strings.js';

export const defaults = {
  'transcript.you': 'You',
  'transcript.agent': 'Agent',
  'transcript.from-app': 'Sent by {app}',
  'transcript.context': 'Context: {label}',
  'transcript.between': '{from} to {to}',
  'transcript.thinking': 'Thinking',
  'transcript.thought': 'Thought',
  'transcript.working': 'Working',
  'transcript.latest': 'Go to the latest message',
  'transcript.copy': 'Copy',
  'transcript.copy-code': 'Copy code',
  'transcript.copy-message': 'Copy message',
  'transcript.copied': 'Copied',
  'transcript.copy-failed': 'The browser refused. Select the text to copy it.',
  'transcript.task-done': 'Done',
  'transcript.task-open': 'Not done',
  'transcript.alert-note': 'Note',
  'transcript.alert-tip': 'Tip',
  'transcript.alert-important': 'Important',
  'transcript.alert-warning': 'Warning',
  'transcript.alert-caution': 'Caution',
  'transcript.footnote': 'Footnote {number}',
  'transcript.footnote-back': 'Back to reference {number}',
  'transcript.image': 'Image',
  'transcript.load-image': 'Load image from {host}',
  'transcript.audio': 'Audio',
  'transcript.tool': 'Tool call',
  'transcript.input': 'Input',
  'transcript.output': 'Output',
  'transcript.pending': 'Waiting',
  'transcript.in-progress': 'Running',
  'transcript.completed': 'Done',
  'transcript.failed': 'Failed',
  'transcript.cancelled': 'Cancelled',
  'transcript.new-file': 'New file',
  'transcript.no-changes': 'No changes',
  'transcript.line-ends': 'Line ends: {from} to {to}',
  'transcript.no-final-newline': 'No newline at the end',
  'transcript.terminal': 'Terminal',
  'transcript.no-output': 'No output',
  'transcript.exit-code': 'Exit code {code}',
  'transcript.exit-signal': 'Ended by {signal}',
  'transcript.compacting': 'Compacting the conversation',
  'transcript.compacted': 'Conversation compacted',
  'transcript.compaction-failed': 'Compaction failed',
  'transcript.compaction-cancelled': 'Compaction cancelled',
  'transcript.app-missing': 'The App “{app}” was here, but its data is no longer stored.',
  'transcript.app-missing-remedy':
    'The browser that first showed it may still have it. Or ask the agent to show it again.',
  'transcript.subagent': 'Subagent',
  'transcript.needs-action': 'Needs your answer',
  'transcript.stop': 'Stop',
  'transcript.stop-subagent': 'Stop {title}',
  'transcript.no-reason': 'The agent gave no reason.',
  'transcript.no-reply': 'No reply came from the agent.',
  'transcript.stopped': 'Stopped',
  'transcript.max-tokens': 'The reply reached the token limit. Ask the agent to continue.',
  'transcript.max-turn-requests':
    'The turn reached its limit of model requests. Ask the agent to continue.',
  'transcript.refusal': 'The agent refused to continue.',
  'transcript.other-stop': 'The turn ended: {reason}',
  'transcript.edit': 'Edit',
  'transcript.retry': 'Retry',
  'transcript.details': 'Details',
};

export type TranscriptStringKey = keyof typeof defaults;
export type Words = Translate<TranscriptStringKey>;

let latest: { key: string; t: Words } | undefined;

/** The same function for equal strings, so that drawings can tell by identity that theirs still hold. */
export function wordsFor(strings: StringOverrides | undefined): Words {
  const key = JSON.stringify(strings ?? {});
  if (latest?.key !== key) latest = { key, t: translator(defaults, () => strings) };
  return latest.t;
}
