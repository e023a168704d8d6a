export const answerStrings = {
  'always.edits': '“Always” covers only changes to {paths}, in this conversation.',
  'always.reads': '“Always” covers only reading {paths}, in this conversation.',
  'always.command': '“Always” covers only this exact command, in this conversation.',
  'always.call': '“Always” covers only this tool with this exact input, in this conversation.',
  'always.agent':
    '{agent} keeps this “always” answer by its own rule. It cannot be taken back here.',
  'answers.allow': 'Always allow {what}',
  'answers.deny': 'Always deny {what}',
  'answers.edits': 'changes to',
  'answers.reads': 'reading',
  'answers.command': 'the command',
  'answers.call': 'the call',
  'answers.forget': 'Take back the answer to {title}',
};

export type AnswerStringKey = keyof typeof answerStrings;
