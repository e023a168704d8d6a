const content = (text) => ({ type: 'text', text });

const KINDS = [
  (n) => ({ sessionUpdate: 'user_message_chunk', content: content(`Look at step ${n}.`) }),
  (n) => ({ sessionUpdate: 'agent_thought_chunk', content: content(`Step ${n} comes next.`) }),
  (n) => ({
    sessionUpdate: 'tool_call',
    toolCallId: crypto.randomUUID(),
    title: `Read step${n}.js`,
    kind: 'read',
    status: 'completed',
    rawInput: { path: `step${n}.js` },
    content: [{ type: 'content', content: content(`export const step = ${n};`) }],
  }),
  (n) => ({
    sessionUpdate: 'agent_message_chunk',
    content: content(`Step ${n} is **fine**:\n\n- it calls \`validate()\`\n- it writes one record`),
  }),
];

/** The update for the n-th entry of a long conversation: prompts, thoughts, tool calls and replies in turn. */
export const entryAt = (n) => KINDS[n % KINDS.length](n);
