import type { AcpSession as AcpSessionElement } from 'acp-elements/elements';
import { AcpHistory, AcpSession, useConversation, useToolCalls } from 'acp-elements/react';
import type { PageTool } from 'acp-elements/session';
import { useState } from 'react';

const token = new URLSearchParams(location.hash.slice(1)).get('token') ?? undefined;

export function App() {
  const [chat, setChat] = useState<AcpSessionElement | null>(null);
  const [accent, setAccent] = useState('indigo');
  const [turns, setTurns] = useState(0);
  const state = useConversation(chat);
  const toolCalls = useToolCalls(state?.session);

  const tools: PageTool[] = [
    {
      name: 'set_accent',
      description: 'Sets the accent colour of this page.',
      inputSchema: {
        type: 'object',
        properties: { color: { enum: ['indigo', 'teal', 'rose', 'amber'] } },
        required: ['color'],
      },
      execute({ color }) {
        setAccent(color);
        return `The page is now ${color}.`;
      },
    },
  ];

  return (
    <main data-accent={accent}>
      <section>
        <h1>acp-elements in React</h1>
        <p>The agent can show an MCP App here, and recolour this page with a function of ours.</p>
        <dl>
          <dt>Status</dt>
          <dd id="status">{state?.status ?? 'idle'}</dd>
          <dt>Turns</dt>
          <dd id="turns">{turns}</dd>
          <dt>Tool calls</dt>
          <dd id="tool-calls">{toolCalls.length}</dd>
          <dt>Accent</dt>
          <dd id="accent">{accent}</dd>
        </dl>
        <AcpHistory for="chat" />
      </section>
      <AcpSession
        id="chat"
        ref={setChat}
        src="ws://localhost:8787/acp"
        token={token}
        tools={tools}
        onAcpTurnEnd={() => setTurns((count) => count + 1)}
      >
        <button slot="starters">What time is it?</button>
        <button slot="starters">Make the page teal</button>
      </AcpSession>
    </main>
  );
}
