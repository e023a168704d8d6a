import { HttpAgent } from '@ag-ui/client';
import {
  CopilotChat,
  CopilotKitProvider,
  useAgent,
  useAgentContext,
  useDefaultRenderTool,
  useFrontendTool,
  useInterrupt,
} from '@copilotkit/react-core/v2';
import '@copilotkit/react-core/v2/styles.css';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';
import { z } from 'zod';
import './style.css';

const settings = new URLSearchParams(location.hash.slice(1));
const agents = {
  default: new HttpAgent({
    url: `${settings.get('gateway') ?? 'http://localhost:8787'}/ag-ui`,
    headers: { Authorization: `Bearer ${settings.get('token')}` },
  }),
};

function Approvals({ interrupts, resolve, cancel }) {
  const [answered, setAnswered] = useState([]);
  const interrupt = interrupts.find(({ id }) => !answered.includes(id));
  if (!interrupt) return null;
  const { id, message, metadata } = interrupt;
  const options = metadata?.options ?? [{ name: 'Dismiss' }];
  const answer = (optionId) => {
    setAnswered([...answered, id]);
    return optionId === undefined ? cancel(id) : resolve({ optionId }, id);
  };
  return (
    <section className="approval">
      <strong>{message}</strong>
      <pre>{metadata?.content?.[0]?.newText ?? JSON.stringify(metadata?.input)}</pre>
      {options.map(({ optionId, name, kind }) => (
        <button key={optionId ?? name} className={kind} onClick={() => answer(optionId)}>
          {name}
        </button>
      ))}
    </section>
  );
}

function Page() {
  const [accent, setAccent] = useState('#4f46e5');
  const { plan = [], usage } = useAgent().agent.state;

  useDefaultRenderTool();
  useInterrupt({ render: (props) => <Approvals {...props} /> });
  useAgentContext({ description: 'The accent colour of the page', value: accent });
  useFrontendTool({
    name: 'set_accent',
    description: 'Changes the accent colour of the page',
    parameters: z.object({ color: z.string() }),
    async handler({ color }) {
      setAccent(color);
      return `The accent is now ${color}.`;
    },
  });

  return (
    <main style={{ '--page-accent': accent }}>
      <aside>
        <h1>An ACP agent in CopilotKit</h1>
        <p>
          {usage ? `${usage.used} of ${usage.size} tokens used` : 'Try: Draw an order pipeline'}
        </p>
        <ol aria-label="Plan">
          {plan.map(({ content, status }, index) => (
            <li key={index} className={status}>
              {content}
            </li>
          ))}
        </ol>
      </aside>
      <CopilotChat />
    </main>
  );
}

document.documentElement.classList.toggle(
  'dark',
  matchMedia('(prefers-color-scheme: dark)').matches,
);

// The page talks to the gateway itself. In production, serve runtime.js and give the provider
// runtimeUrl="/api/copilotkit", so that the token stays on your server.
createRoot(document.querySelector('#root')).render(
  <CopilotKitProvider agents__unsafe_dev_only={agents} enableInspector={false}>
    <Page />
  </CopilotKitProvider>,
);
