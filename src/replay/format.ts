import type { SessionUpdate, ToolCall } from '@agentclientprotocol/sdk';
import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { block, sessionUpdate, toolCall } from '../session/check-update.js';
import type { ContentBlock, PermissionOption, StopReason, Terminal } from '../session/state.js';
import type { AppTemplate, Exchange } from '../mcp/types.js';
import { isRecord } from '../transport/checks.js';
import type { PromptOrigin } from '../transport/extensions.js';
import { ProblemError, type Problem } from '../transport/problem.js';
import { list, object, tagged, text, type Schema } from '../transport/schemas.js';

export const FORMAT = 'acp-elements-recording';
export const FORMAT_VERSION = 1;

export interface RecordedApp {
  server: string;
  tool: string;
  arguments: Record<string, unknown>;
  result: CallToolResult;
  viewState?: Record<string, unknown>;
  storage?: Readonly<Record<string, string>>;
}

/** One row of the conversation. `subagent` is the session id of the subagent that it belongs to. */
export type Step =
  | { type: 'prompt'; content: ContentBlock[]; origin?: PromptOrigin; context?: string[] }
  | { type: 'update'; update: SessionUpdate; subagent?: string }
  | {
      type: 'tool';
      call: ToolCall;
      /** The answer that the user gave, if asked. */
      permission?: PermissionOption;
      terminals?: Record<string, Terminal>;
      app?: RecordedApp;
      subagent?: string;
    }
  | { type: 'app'; app: RecordedApp }
  | { type: 'end'; stopReason?: StopReason; problem?: Problem };

export interface RecordedServer {
  name: string;
  tools: Tool[];
  templates: (AppTemplate & { uri: string })[];
  exchanges: Omit<Exchange, 'server' | 'callId'>[];
}

/** A conversation with its Apps, as plain JSON. */
export interface Recording {
  format: typeof FORMAT;
  version: number;
  /** What the agent called itself. */
  agent?: string;
  title?: string;
  steps: Step[];
  servers: RecordedServer[];
}

const anything = object({});
const app = object(
  { server: text, tool: text, arguments: anything, result: anything },
  { viewState: anything, storage: anything },
);
const content = list(block);

const STEP = tagged('type', {
  prompt: object({ content }, { origin: object({ app: text }), context: list(text) }),
  update: object({ update: sessionUpdate }, { subagent: text }),
  tool: object(
    { call: toolCall },
    { app, subagent: text, terminals: anything, permission: object({ name: text, kind: text }) },
  ),
  app: object({ app }),
  end: object({}, { stopReason: text, problem: object({ message: text, remedy: text }) }),
});

const SERVER = object({
  name: text,
  tools: list(object({ name: text })),
  templates: list(object({ uri: text, html: text, meta: anything })),
  exchanges: list(object({ method: text, params: anything, result: anything })),
});

export function damaged(name: string, why: string): ProblemError {
  return new ProblemError({
    code: 'recording-damaged',
    message: `The recording ${name} is damaged: ${why}.`,
    remedy: 'Restore the file, or record the conversation again.',
  });
}

/** Returns the recording, or throws a `ProblemError` that names the file and what is wrong with it. */
export function checkRecording(json: unknown, name: string): Recording {
  if (!isRecord(json) || json.format !== FORMAT) {
    throw damaged(name, 'it is not an acp-elements recording');
  }
  const { version } = json;
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    throw new ProblemError({
      code: 'recording-too-new',
      message: `The recording ${name} has format version ${version}, and this release reads up to version ${FORMAT_VERSION}.`,
      remedy: 'Update acp-elements on this page.',
    });
  }
  if (version !== FORMAT_VERSION) throw damaged(name, 'it has no valid format version');
  const every = (key: string, schema: Schema): unknown[] => {
    const items = json[key];
    if (!Array.isArray(items)) throw damaged(name, `it has no list of ${key}`);
    return items.map((item, index) => {
      const checked = schema.safeParse(item).data;
      if (checked === undefined) throw damaged(name, `${key}[${index}] is malformed`);
      return checked;
    });
  };
  return {
    format: FORMAT,
    version,
    agent: text.safeParse(json.agent).data,
    title: text.safeParse(json.title).data,
    steps: every('steps', STEP) as Step[],
    servers: every('servers', SERVER) as RecordedServer[],
  };
}
