/** @jsxImportSource react */
import {
  AcpComposer,
  AcpSession,
  AcpTranscript,
  McpAppView,
  useConversation,
} from 'acp-elements/react';

export const good = (
  <>
    <AcpSession
      className="chat"
      connect="manual"
      token={async () => 'secret'}
      onAcpError={({ detail }) => detail.remedy}
      ref={(element) => element?.cancel()}
    />
    <McpAppView arguments={{ city: 'Oslo' }} onMcpAppOpenLink={({ detail }) => detail.url} />
    <acp-session session-id="one" tools={[]} onacp-error={({ detail }) => detail.remedy} />
  </>
);

export const composed = (
  <AcpSession
    layout="custom"
    draft="Hello"
    renderers={{ tool: ({ title = '' }, previous?: Text) => previous ?? new Text(title) }}
    actions={[{ label: 'Log', run: ({ text }) => text.trim() }]}
    onAcpToggle={({ detail }) => detail.open}
  >
    <AcpTranscript className="log" />
    <AcpComposer for="chat" />
    <acp-history for="chat" />
  </AcpSession>
);

export const draft: string | undefined = useConversation(
  document.querySelector('acp-session'),
)?.draft;

export const bad = [
  // @ts-expect-error A renderer returns a DOM node.
  <AcpSession renderers={{ code: ({ text }) => text }} />,
  // @ts-expect-error It takes an id.
  <AcpTranscript for={1} />,
  // @ts-expect-error The status is read-only.
  <AcpSession status="ready" />,
  // @ts-expect-error A method is no prop.
  <AcpSession cancel={() => {}} />,
  // @ts-expect-error A view has no turns.
  <McpAppView onAcpTurnEnd={() => {}} />,
  // @ts-expect-error It is not one of the values.
  <acp-session persist="always" />,
];
