/** @jsxImportSource react */
import { AcpSession, McpAppView } from 'acp-elements/react';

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

export const bad = [
  // @ts-expect-error The status is read-only.
  <AcpSession status="ready" />,
  // @ts-expect-error A method is no prop.
  <AcpSession cancel={() => {}} />,
  // @ts-expect-error A view has no turns.
  <McpAppView onAcpTurnEnd={() => {}} />,
  // @ts-expect-error It is not one of the values.
  <acp-session persist="always" />,
];
