// Conversations in the first release's files, which every later gateway must open.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const nameOf = (text) => createHash('sha256').update(text).digest('hex').slice(0, 32);

function record(sessionId, text, seq) {
  const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } };
  const params = { sessionId, update, _meta: { 'acp-elements': { seq } } };
  return `${JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params })}\n`;
}

/** Gives `user` this many conversations with the agent `a`, and two damaged ones. */
export function storeConversations({ dataDir, cwd }, user, total) {
  const folder = join(dataDir, 'conversations', nameOf(user), nameOf('a'));
  mkdirSync(folder, { recursive: true });
  const write = (sessionId, { metadata, middle = '' } = {}) => {
    const stem = join(folder, nameOf(sessionId));
    const sound = { version: 1, sessionId, agentSessionId: sessionId, cwd, prompted: true };
    writeFileSync(`${stem}.facts.jsonl`, metadata ?? `${JSON.stringify(sound)}\n`);
    const records = record(sessionId, 'first ', 1) + middle + record(sessionId, 'last', 3);
    writeFileSync(`${stem}.jsonl`, records);
  };
  for (let i = 0; i < total; i++) write(`s${i}`, { middle: record(`s${i}`, 'second ', 2) });
  write('damaged-middle', { middle: '{"jsonrpc":"2.0","meth\0\0\0\nnull\n' });
  write('damaged-metadata', { metadata: '{"version":1,"sess\0\0\0\n' });
}
