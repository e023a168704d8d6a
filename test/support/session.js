import { createClient } from '../../src/session/client.ts';
import { createMockAgent } from '../../src/testing/mock-agent.ts';

/** A session with a mock agent, closed when the test `t` ends. */
export async function openSession(t, script, { cwd = '/project', ...options } = {}) {
  const agent = createMockAgent(script);
  const client = createClient({ agent, ...options });
  t.after(() => client.close());
  return { agent, client, session: await client.newSession({ cwd }) };
}

/** Resolves with the first truthy value that `select` gives for a state of `store`. */
export async function when(store, select) {
  for await (const state of store) {
    const value = select(state);
    if (value) return value;
  }
  throw new Error(`The store ended before ${select}`);
}

/** A promise with its `open` function. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return Object.assign(opened, { open });
}

export const aborted = (signal) =>
  new Promise((resolve) =>
    signal.aborted ? resolve() : signal.addEventListener('abort', resolve),
  );

/** A short line for each row of a timeline. */
export const outline = ({ timeline }) =>
  timeline.map((entry) => {
    if (entry.type === 'message')
      return `${entry.role}: ${entry.content.map((b) => b.text).join('|')}`;
    if (entry.type === 'tool') return `tool: ${entry.title} ${entry.status}`;
    if (entry.type === 'turn-end') return `end: ${entry.problem?.code ?? entry.stopReason}`;
    return entry.type;
  });

export const withCode = (code) => (error) => error.problem?.code === code;
