// A server with the tools, resources and prompts that the suite's server scenarios describe: on
// SDK 1 for MCP 2025-11-25, and on SDK 2 for MCP 2026-07-28.
import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { Server as Server1 } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { createMcpHandler, ProtocolError, Server as Server2 } from '@modelcontextprotocol/server';
import { listen } from './official.js';
import { FORMS, form, inputPrompts, inputTools, sampling } from './questions.js';

const text = (words) => ({ type: 'text', text: words });
const say = (words) => ({ content: [text(words)] });
const image = { type: 'image', mimeType: 'image/png', data: btoa('\x89PNG') };
const embedded = (uri) => ({
  type: 'resource',
  resource: { uri, mimeType: 'text/plain', text: 'In' },
});
const messages = (...blocks) => ({
  messages: blocks.map((content) => ({ role: 'user', content })),
});

/** Sends one notification for each value, apart in time. */
const notifying = (method, values, toParams) => async (_, context) => {
  for (const value of values) {
    await context.notify({ method, params: toParams(value, context) });
    await pause(50);
  }
  return say('Done');
};
const asking =
  (request) =>
  async (_, { ask }) =>
    say(JSON.stringify(await ask(request)));

const TOOLS = {
  test_simple_text: () => say('Text'),
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({
    content: [{ type: 'audio', mimeType: 'audio/wav', data: btoa('RIFF') }],
  }),
  test_embedded_resource: () => ({ content: [embedded('test://embedded-resource')] }),
  test_multiple_content_types: () => ({
    content: [text('Three'), image, embedded('test://mixed')],
  }),
  test_error_handling: () => ({ ...say('It failed.'), isError: true }),
  test_tool_with_progress: notifying(
    'notifications/progress',
    [0, 50, 100],
    (progress, { _meta }) => ({
      progress,
      total: 100,
      progressToken: _meta?.progressToken ?? 0,
    }),
  ),
};
const LEGACY_TOOLS = {
  test_tool_with_logging: notifying('notifications/message', ['Begun', 'Busy', 'Done'], (data) => ({
    level: 'info',
    data,
  })),
  test_sampling: asking(sampling),
  test_elicitation: asking(form('username', 'email')),
  test_elicitation_sep1034_defaults: asking(FORMS.defaults),
  test_elicitation_sep1330_enums: asking(FORMS.enums),
};
const PROMPTS = {
  test_simple_prompt: () => messages(text('A prompt')),
  test_prompt_with_arguments: ({ arg1, arg2 }) => messages(text(`${arg1} and ${arg2}`)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => messages(embedded(resourceUri)),
  test_prompt_with_image: () => messages(image, text('An image')),
};
const RESOURCES = {
  'test://static-text': { mimeType: 'text/plain', text: 'Static' },
  'test://static-binary': { mimeType: 'image/png', blob: image.data },
  'test://watched-resource': { mimeType: 'text/plain', text: 'Watched' },
};

const listed = (table, more) =>
  Object.keys(table).map((name) => ({ name, description: name, ...more }));

function handlers(tools, prompts) {
  return {
    'tools/list': () => ({ tools: listed(tools, { inputSchema: { type: 'object' } }) }),
    'tools/call': (params, context) => tools[params.name](params.arguments, context),
    'prompts/list': () => ({ prompts: listed(prompts) }),
    'prompts/get': (params, context) => prompts[params.name](params.arguments, context),
    'resources/list': () => ({
      resources: listed(RESOURCES).map((one) => ({ ...one, uri: one.name })),
    }),
    'resources/templates/list': () => ({
      resourceTemplates: [{ name: 'data', uriTemplate: 'test://template/{id}/data' }],
    }),
    'resources/read': ({ uri }) => {
      const [, id] = /^test:\/\/template\/(\w+)\/data$/.exec(uri) ?? [];
      const found = id ? { mimeType: 'text/plain', text: `Data of ${id}` } : RESOURCES[uri];
      if (!found) throw new ProtocolError(-32602, 'Resource not found', { uri });
      return { contents: [{ uri, ...found }] };
    },
    'completion/complete': () => ({ completion: { values: [] } }),
  };
}

const INFO = { name: 'conformance', version: '1.0.0' };
const capabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { subscribe: true },
  completions: {},
  logging: {},
};

function legacy() {
  const sessions = new Map();
  const table = {
    ...handlers({ ...TOOLS, ...LEGACY_TOOLS }, PROMPTS),
    'resources/subscribe': () => ({}),
    'resources/unsubscribe': () => ({}),
  };
  return async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id)
      return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => sessions.set(made, transport),
      onsessionclosed: (ended) => sessions.delete(ended),
    });
    const server = new Server1(INFO, { capabilities });
    server.fallbackRequestHandler = async ({ method, params }, extra) => {
      if (!table[method]) throw new ProtocolError(-32601, 'Method not found');
      const ask = (question) => extra.sendRequest(question, ResultSchema);
      return table[method](params, { _meta: extra._meta, notify: extra.sendNotification, ask });
    };
    await server.connect(transport);
    return transport.handleRequest(request, response);
  };
}

function modern(t) {
  // A list that is announced as changed has to differ, or a proxy has nothing to pass on.
  const growing = (table, entry, announce) => () => {
    table[`added_${Object.keys(table).length}`] = entry;
    announce();
    return say('Changed');
  };
  const prompts = { ...PROMPTS, ...inputPrompts };
  const tools = { ...TOOLS, ...inputTools };
  tools.test_logging_tool = async (_, { log }) => (await log('info', 'Logged'), say('Done'));
  tools.test_trigger_tool_change = growing(tools, TOOLS.test_simple_text, () =>
    handler.notify.toolsChanged(),
  );
  tools.test_trigger_prompt_change = growing(prompts, PROMPTS.test_simple_prompt, () =>
    handler.notify.promptsChanged(),
  );
  const make = () => {
    const server = new Server2(INFO, { capabilities });
    for (const [method, handle] of Object.entries(handlers(tools, prompts))) {
      server.setRequestHandler(method, ({ params }, { mcpReq }) => handle(params, mcpReq));
    }
    return server;
  };
  const handler = createMcpHandler(make, { legacy: 'reject' });
  t.after(() => handler.close());
  return toNodeHandler(handler);
}

export function serveScenarios(t, version) {
  const handle = version === '2025-11-25' ? legacy() : modern(t);
  return listen(t, (request, response) => {
    if (!request.headers.host.startsWith('127.0.0.1:')) return response.writeHead(403).end();
    return handle(request, response);
  });
}
