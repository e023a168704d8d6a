import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import type { Client } from '../session/types.js';
import type { LocalTool } from '../mcp/types.js';
import { messageOf, ProblemError } from '../transport/problem.js';
import { sessionsFor } from './placement.js';
import type { PageTool } from './types.js';

const failure = (text: string): CallToolResult => ({
  content: [{ type: 'text', text }],
  isError: true,
});

function toResult(value: unknown): CallToolResult {
  const { content } = (value ?? {}) as { content?: unknown };
  const blocks = Array.isArray(content) && content.every((item) => typeof item?.type === 'string');
  // Going through JSON leaves what can cross to a Worker and to the agent.
  if (blocks) return JSON.parse(JSON.stringify(value)) as CallToolResult;
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? 'Done.');
  return { content: [{ type: 'text', text }] };
}

function refuse(message: string): never {
  throw new ProblemError({
    code: 'bad-tools',
    message,
    remedy: 'Give tools as a list of { name, description, inputSchema, execute }, each name once.',
  });
}

/** Checks the page's tools and puts them into the sidecar's form. */
export function toLocalTools(tools: readonly PageTool[] | undefined): LocalTool[] {
  if (tools != null && !Array.isArray(tools)) refuse('The page’s tools are not a list.');
  const names = new Set<string>();
  return (tools ?? []).map((tool: PageTool) => {
    const { name, title, description, inputSchema, annotations } = tool ?? {};
    if (typeof name !== 'string' || !/^[\w.-]{1,128}$/.test(name)) {
      refuse(
        `The tool name ${JSON.stringify(name)} is not 1 to 128 letters, digits, _, - or dots.`,
      );
    }
    if (typeof tool.execute !== 'function') refuse(`The tool “${name}” has no execute function.`);
    if (names.has(name)) refuse(`Two tools are named “${name}”.`);
    names.add(name);
    const schema = { type: 'object', properties: {}, ...inputSchema };
    const definition = { name, title, description, annotations, inputSchema: schema };
    return {
      // A framework's reactive proxies cannot be posted to a Worker.
      definition: JSON.parse(JSON.stringify(definition)) as Tool,
      call: async (input, { signal }) => toResult(await tool.execute(input, { signal })),
    };
  });
}

/** The same tool, run only with the broker's consent. What it throws becomes a tool error. */
export function guarded(tool: LocalTool, server: string, client: Client | undefined): LocalTool {
  const { name, title, annotations } = tool.definition;
  const kind = annotations?.readOnlyHint ? 'read' : 'other';
  return {
    definition: tool.definition,
    async call(input, context) {
      const session = client && sessionsFor(client, context.request.sessionId).at(-1);
      const action = { source: 'page-tool', server, name, title, kind, input } as const;
      if (!(await session?.authorize(action, context.signal))) {
        return failure(`Permission to call ${name} was denied.`);
      }
      return tool.call(input, context).catch((error: unknown) => failure(messageOf(error)));
    },
  };
}
