import { AppBridge, PostMessageTransport } from '@modelcontextprotocol/ext-apps/app-bridge';

// This small host loads nothing from the network for an App, whatever the App declares.
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; font-src data:";

/** Runs the App of an `mcp-apps` activity in `frame`, which must be in the page by the next tick. */
export async function mountApp(frame, activity, { proxy, say }) {
  const { serverId, serverHash, resourceUri, toolInput, result } = activity;
  const request = (method, params) => proxy({ serverId, serverHash, method, params });
  frame.sandbox = 'allow-scripts';
  const { contents } = await request('resources/read', { uri: resourceUri });

  const theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const bridge = new AppBridge(
    null,
    { name: 'ag-ui-example', version: '1.0.0' },
    { serverTools: {}, message: { text: {} } },
    { hostContext: { theme } },
  );
  bridge.oncalltool = (params) => request('tools/call', params);
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.onmessage = async ({ content }) => {
    // An App speaks for the user only when the user has just acted in it.
    if (document.activeElement !== frame || !navigator.userActivation.isActive) {
      return { isError: true };
    }
    say(content.map(({ text = '' }) => text).join('\n'));
    return {};
  };
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: toolInput });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${POLICY}">${contents[0].text}`;
}
