// The SDK does not export its validators, and skips a faulty update without telling the client.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import * as z from 'zod/mini';
import { list, object, tagged, text } from '../transport/schemas.js';

const number = z.number();
const media = object({ data: text, mimeType: text });
export const block = tagged('type', {
  text: object({ text }),
  image: media,
  audio: media,
  resource_link: object(
    { uri: text, name: text },
    { title: text, description: text, mimeType: text, size: number },
  ),
  resource: object({
    resource: z.union([
      object({ uri: text, text }, { mimeType: text }),
      object({ uri: text, blob: text }, { mimeType: text }),
    ]),
  }),
});
const chunk = object({ content: block }, { messageId: text });

const kinds = 'read edit delete move search execute think fetch switch_mode other'.split(' ');
export const toolCall = object(
  { toolCallId: text },
  {
    title: text,
    name: text,
    kind: z.enum(kinds),
    status: z.enum(['pending', 'in_progress', 'completed', 'failed']),
    locations: list(object({ path: text }, { line: number })),
    content: list(
      tagged('type', {
        content: object({ content: block }),
        diff: object({ path: text, newText: text }, { oldText: text }),
        terminal: object({ terminalId: text }),
        session: object({ sessionId: text }),
      }),
    ),
  },
);

const entries = list(object({ content: text, status: text }));
const choice = object({ value: text, name: text });
const configOptions = list(
  tagged('type', {
    boolean: object({ id: text, name: text, currentValue: z.boolean() }),
    select: object({
      id: text,
      name: text,
      currentValue: text,
      options: list(z.union([choice, object({ group: text, name: text, options: list(choice) })])),
    }),
  }),
);

const UPDATES: Record<SessionUpdate['sessionUpdate'], z.ZodMiniObject> = {
  user_message_chunk: chunk,
  agent_message_chunk: chunk,
  agent_thought_chunk: chunk,
  tool_call: toolCall,
  tool_call_update: toolCall,
  plan: object({ entries }),
  plan_update: object({
    plan: tagged('type', {
      items: object({ planId: text, entries }),
      markdown: object({ planId: text, content: text }),
    }),
  }),
  plan_removed: object({ planId: text }),
  available_commands_update: object({
    availableCommands: list(object({ name: text }, { description: text })),
  }),
  current_mode_update: object({ currentModeId: text }),
  config_option_update: object({ configOptions }),
  session_info_update: object({}, { title: text, updatedAt: text }),
  usage_update: object(
    { used: number, size: number },
    { cost: object({ amount: number, currency: text }) },
  ),
  notice: object({ severity: text, title: text }, { description: text }),
  compaction_update: object(
    { compactionId: text, status: text },
    { summary: list(block), error: text },
  ),
  compaction_summary_chunk: object({ compactionId: text, content: block }),
  subagent_update: object(
    { sessionId: text },
    { title: text, description: text, state: object({ state: text }, { stopReason: text }) },
  ),
  session_message: object(
    { messageId: text },
    { senderSessionId: text, recipientSessionId: text, content: list(block) },
  ),
  session_message_chunk: object({ messageId: text, content: block }),
};

export const sessionUpdate = tagged('sessionUpdate', UPDATES);

/** The update in a form that the fold and the views can trust, or undefined if it is unknown or malformed. */
export const checkUpdate = (value: unknown): SessionUpdate | undefined =>
  sessionUpdate.safeParse(value).data as SessionUpdate | undefined;
