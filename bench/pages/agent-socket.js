/** The least that reaches the same agent through the same gateway, for a peer that has no client. */
export function connectAgent(gateway, token) {
  const bearer = btoa(token).replace(/=/g, '').replace(/\+/g, '-').replace(/\//g, '_');
  // Its agent starts with the socket, as the element's does.
  const query = `connection=${crypto.randomUUID()}&start=early`;
  const socket = new WebSocket(`${gateway.replace('http', 'ws')}/acp?${query}`, [
    'acp',
    `bearer.${bearer}`,
  ]);
  const answers = [];
  let onText;
  function take({ id, method, params, result }) {
    if (!method) answers[id](result);
    params?.messages?.forEach(take);
    if (params?.update?.sessionUpdate === 'agent_message_chunk') onText(params.update.content.text);
  }
  socket.onmessage = ({ data }) => take(JSON.parse(data));
  const request = (method, params) =>
    new Promise((resolve) =>
      socket.send(
        JSON.stringify({ jsonrpc: '2.0', id: answers.push(resolve) - 1, method, params }),
      ),
    );
  // It gets the updates in batches, as the element does.
  const _meta = { 'acp-elements': { instance: crypto.randomUUID(), batch: true } };
  const session = new Promise((resolve) => (socket.onopen = resolve))
    .then(() => request('initialize', { protocolVersion: 1, clientCapabilities: {}, _meta }))
    .then(({ _meta }) =>
      request('session/new', { cwd: _meta['acp-elements'].cwd, mcpServers: [] }),
    );
  return {
    ready: session,
    async prompt(order, listener) {
      onText = listener;
      const { sessionId } = await session;
      const prompt = [{ type: 'text', text: JSON.stringify(order) }];
      await request('session/prompt', { sessionId, prompt });
    },
  };
}
