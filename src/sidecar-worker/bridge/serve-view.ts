import type { AppBackend } from '../../mcp/types.js';
import { GatedBridge } from './gated-bridge.js';
import { connectPeer, type PortPeer } from './peer.js';
import type { BridgeApi, ViewApi } from './types.js';

/**
 * Hosts one App: speaks MCP Apps to its frame on `appPort`, and takes what needs the page or the
 * user to its view on `hostPort`. Everything is released when the view closes its end.
 */
export function serveView(backend: AppBackend, appPort: MessagePort, hostPort: MessagePort): void {
  let app: GatedBridge | undefined;
  const view: PortPeer<ViewApi> = connectPeer<BridgeApi, ViewApi>(
    hostPort,
    {
      start: (settings) => void (app = new GatedBridge(backend, appPort, view, settings)),
      setContext: (context) => app!.setContext(context),
      setCall: (call) => app!.setCall(call),
      callTool: (params, signal) => app!.callTool(params, signal),
      teardown: (_, signal) => app!.teardown(signal),
    },
    () => {
      app?.close();
      appPort.close();
    },
  );
}
