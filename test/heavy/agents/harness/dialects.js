// The four model APIs, as far as the agents need them. `read` turns a request into its tools and a
// flat list of what the user and the tools said; `write` turns a reply into server-sent events.
const textOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).map(({ text }) => text ?? '').join('\n');
const said = (content) => ({ from: 'user', text: textOf(content) });
const returned = (content) => ({ from: 'tool', text: textOf(content) });

const chatCompletions = {
  path: /\/chat\/completions$/,
  read: ({ tools = [], messages }) => ({
    tools: tools.map((tool) => tool.function),
    history: messages.flatMap(
      ({ role, content }) => ({ user: said, tool: returned })[role]?.(content) ?? [],
    ),
  }),
  write({ id, text, calls }) {
    const chunk = (delta, finish_reason = null) => ({
      id,
      object: 'chat.completion.chunk',
      model: 'm',
      choices: [{ index: 0, delta, finish_reason }],
    });
    const tool_calls = calls.map(({ id, name, input }, index) => ({
      index,
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    }));
    return [
      chunk({ role: 'assistant', ...(text ? { content: text } : { tool_calls }) }),
      chunk({}, text ? 'stop' : 'tool_calls'),
    ];
  },
};

const anthropicMessages = {
  path: /\/v1\/messages$/,
  read: ({ tools = [], messages }) => ({
    tools,
    history: messages
      .filter(({ role }) => role === 'user')
      .flatMap(({ content }) => (typeof content === 'string' ? { text: content } : content))
      .map((block) => (block.type === 'tool_result' ? returned(block.content) : said([block]))),
  }),
  write({ id, text, calls }) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const blocks = calls.map(({ id, name, input }) => [
      { type: 'tool_use', id, name, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    ]);
    if (text)
      blocks.push([
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ]);
    const message = { id, type: 'message', role: 'assistant', model: 'm', content: [], usage };
    return [
      { type: 'message_start', message },
      ...blocks.flatMap(([content_block, delta], index) => [
        { type: 'content_block_start', index, content_block },
        { type: 'content_block_delta', index, delta },
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: text ? 'end_turn' : 'tool_use' }, usage },
      { type: 'message_stop' },
    ];
  },
};

const gemini = {
  path: /:streamGenerateContent$/,
  read: ({ tools = [], contents }) => ({
    tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations),
    history: contents
      .filter(({ role }) => role === 'user')
      .flatMap(({ parts }) => parts)
      .map(({ text, functionResponse }) =>
        functionResponse ? returned(JSON.stringify(functionResponse.response)) : said(text),
      ),
  }),
  write({ text, calls }) {
    const parts = text
      ? [{ text }]
      : calls.map(({ name, input }) => ({ functionCall: { name, args: input } }));
    return [
      { candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }] },
    ];
  },
};

const responses = {
  path: /\/responses$/,
  read: ({ tools = [], input }) => ({
    tools: tools.flatMap((tool) =>
      tool.type === 'namespace'
        ? tool.tools.map((one) => ({ ...one, namespace: tool.name }))
        : tool,
    ),
    history: input.flatMap(({ type, role, content, output }) => {
      if (type === 'function_call_output') return returned(output);
      return role === 'user' ? said(content) : [];
    }),
  }),
  write({ id, text, calls }) {
    const finished = (item) => ({ type: 'response.output_item.done', item });
    const message = { type: 'message', id: `msg_${id}`, role: 'assistant', content: [] };
    const speech = [
      { type: 'response.output_item.added', item: message },
      { type: 'response.output_text.delta', item_id: message.id, delta: text },
      finished({ ...message, content: [{ type: 'output_text', text }] }),
    ];
    const actions = calls.map(({ id: call_id, name, namespace, input }) =>
      finished({
        type: 'function_call',
        call_id,
        name,
        namespace,
        arguments: JSON.stringify(input),
      }),
    );
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    return [
      { type: 'response.created', response: { id } },
      ...(text ? speech : actions),
      { type: 'response.completed', response: { id, usage } },
    ];
  },
};

export const DIALECTS = [chatCompletions, anthropicMessages, gemini, responses];
