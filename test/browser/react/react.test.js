import { expect } from '@open-wc/testing';
import { act, createElement as h, createRef, StrictMode, useState } from 'react';
import { createRoot, hydrateRoot } from 'react-dom/client';
import { renderToString } from 'react-dom/server';
import * as elements from '../../../src/entries/elements.ts';
import {
  AcpComposer,
  AcpSession,
  AcpTranscript,
  createComponents,
  useConversation,
  usePermissions,
  useSession,
  useToolCalls,
} from '../../../src/entries/react.ts';
import { createClient } from '../../../src/entries/session.ts';
import { createMockAgent } from '../../../src/entries/testing.ts';
import { until } from '../../support/until.js';

describe('acp-elements/react', () => {
  let container, root, client;

  /** Renders and commits. What the stores do afterwards reaches React as it does in a page. */
  function commit(work) {
    globalThis.IS_REACT_ACT_ENVIRONMENT = true;
    act(() => void work());
    globalThis.IS_REACT_ACT_ENVIRONMENT = false;
    return container.firstElementChild;
  }
  const render = (tree) =>
    commit(() => (root ??= createRoot(container)).render(h(StrictMode, null, tree)));
  const clientOn = (script) => (client = createClient({ agent: createMockAgent(script) }));

  beforeEach(() => document.body.append((container = document.createElement('div'))));
  afterEach(() => {
    commit(() => root.unmount());
    root = undefined;
    container.remove();
    client?.close();
  });

  it('hydrates a server’s tag, and gives it the properties that the HTML lacks', () => {
    const tree = h(AcpSession, { token: 'secret', connect: 'manual', className: 'chat' });
    container.innerHTML = renderToString(tree);
    expect(container.innerHTML).to.equal('<acp-session class="chat"></acp-session>');
    const served = container.firstElementChild;
    const errors = [];
    const element = commit(
      () =>
        (root = hydrateRoot(container, tree, {
          onRecoverableError: (error) => errors.push(error),
        })),
    );
    expect(errors).to.eql([]);
    expect(element).to.equal(served).and.be.instanceOf(elements.AcpSession);
    expect(element).to.include({ token: 'secret', connectOn: 'manual' });
  });

  it('writes a property when its prop changes or goes, and at no other render', () => {
    const ref = createRef();
    const props = { ref, connectOn: 'manual', agent: 'one', tools: [], 'aria-label': 'Chat' };
    const element = render(h(AcpSession, props));
    expect(ref.current).to.equal(element);
    expect(element.tools).to.equal(props.tools);
    expect(element.getAttribute('aria-label')).to.equal('Chat');

    element.agent = 'picked';
    render(h(AcpSession, { ...props }));
    expect(element.agent).to.equal('picked');
    render(h(AcpSession, { connectOn: 'manual', agent: 'two' }));
    expect(element).to.include({ agent: 'two', tools: undefined });
  });

  it('calls the latest handler once for each event of a real turn, and none after it is gone', async () => {
    const calls = [];
    const chat = (name) =>
      h(AcpSession, {
        client,
        onAcpTurnEnd: name && (({ detail }) => calls.push([name, detail.stopReason])),
      });
    clientOn();
    render(chat('old'));
    const element = render(chat('new'));
    await element.prompt('Hello');
    await until(() => calls.length > 0);
    render(chat(undefined));
    await element.prompt('Again');
    expect(calls).to.eql([['new', 'end_turn']]);
  });

  it('arranges the elements, and follows their conversation', async () => {
    clientOn((turn) => turn.say('Hello back'));
    const typed = [];
    function Chat() {
      const [chat, setChat] = useState(null);
      const state = useConversation(chat);
      const field = h('input', { slot: 'toolbar', onKeyDown: ({ key }) => typed.push(key) });
      return [
        h(
          AcpSession,
          { key: 1, id: 'chat', ref: setChat, layout: 'custom', client, draft: 'Hi' },
          h(AcpTranscript),
        ),
        h(AcpComposer, { key: 2, for: 'chat' }, field),
        h('output', { key: 3 }, `${state?.status} ${state?.draft}`),
      ];
    }
    render(h(Chat));
    const find = (tag) => container.querySelector(tag);
    await until(() => find('output').textContent === 'ready Hi');
    find('input').dispatchEvent(new KeyboardEvent('keydown', { key: 'a', bubbles: true }));
    expect(typed).to.eql(['a']);
    find('acp-composer').shadowRoot.querySelector('[part=send]').click();
    await until(() => find('acp-transcript').shadowRoot.textContent.includes('Hello back'));
    await until(() => find('output').textContent === 'ready ');
  });

  it('renders renamed tags', () => {
    const { McpAppView } = createComponents({ 'mcp-app-view': 'my-app-view' });
    const element = render(h(McpAppView, { hidden: true, tool: 'roll' }));
    expect(element).to.be.instanceOf(elements.McpAppView);
    expect(element).to.include({ localName: 'my-app-view', tool: 'roll', hidden: true });
  });

  it('follows a client to its latest session', async () => {
    const Title = ({ source }) => useSession(source)?.timeline[0]?.content[0].text ?? 'none';
    render(h(Title));
    expect(container.textContent).to.equal('none');
    render(h(Title, { source: clientOn() }));
    for (const text of ['first', 'second']) {
      await (await client.newSession()).prompt(text);
      await until(() => container.textContent === text);
    }
  });

  it('renders tool calls, and not for streaming text', async () => {
    const session = await clientOn((turn) =>
      turn.text === 'tool'
        ? turn.tool({ title: 'Read' })
        : turn.say('A long answer', { chunk: 1, delayMs: 0 }),
    ).newSession();
    let renders = 0;
    const Calls = () => (
      renders++,
      useToolCalls(session)
        .map(({ title, status }) => `${title} ${status}`)
        .join()
    );
    render(h(Calls));
    const before = renders;
    await session.prompt('text');
    expect(renders).to.equal(before);
    await session.prompt('tool');
    await until(() => container.textContent === 'Read completed');
  });

  it('keeps a permission request waiting only while usePermissions is mounted', async () => {
    const answers = [];
    const session = await clientOn(
      async (turn) => void answers.push((await turn.askPermission({ title: 'Delete' })).kind),
    ).newSession();
    function Ask() {
      const { requests, answer } = usePermissions(session);
      return requests.map(({ id, title }) =>
        h('button', { key: id, onClick: () => answer(id, 'allow') }, title),
      );
    }
    render(h(Ask));
    const allowed = session.prompt('Go');
    (await until(() => container.querySelector('button'))).click();
    await allowed;
    await until(() => !container.querySelector('button'));

    const abandoned = session.prompt('Go');
    await until(() => container.querySelector('button'));
    render(null);
    await abandoned;
    expect(answers).to.eql(['allow_once', 'reject_once']);
  });
});
