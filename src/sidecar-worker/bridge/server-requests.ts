import {
  ProtocolError,
  type BaseContext,
  type CallToolResult,
  type Result,
} from '@modelcontextprotocol/client';
import type { AppBridge } from '@modelcontextprotocol/ext-apps/app-bridge';
import { isVisibleTo } from '../../mcp/app-metadata.js';
import { INVALID_PARAMS } from '../../mcp/protocol.js';
import type { AppBackend } from '../../mcp/types.js';
import { REFUSED } from './app-transport.js';
import { ignore, type PortPeer } from './peer.js';
import type { ViewApi } from './types.js';

/** Passes an App's MCP requests to its own server, tool calls by way of the permission policy. */
export function forwardServerRequests(
  bridge: AppBridge,
  backend: AppBackend,
  view: PortPeer<ViewApi>,
): void {
  function forward(params: Record<string, unknown>, { mcpReq }: BaseContext): Promise<unknown> {
    const progressToken = mcpReq._meta?.progressToken;
    const onprogress = (progress: { progress: number }): void => {
      const params = { ...progress, progressToken };
      mcpReq.notify({ method: 'notifications/progress', params }).catch(ignore);
    };
    return backend.request(mcpReq.method, params, {
      signal: mcpReq.signal,
      onprogress: progressToken === undefined ? undefined : onprogress,
    });
  }

  bridge.oncalltool = async (params, context) => {
    const { name, arguments: input = {} } = params;
    const tool = (await backend.tools()).find((each) => each.name === name);
    // The backend refuses these too, but the user should not be asked about them first.
    if (!tool || !isVisibleTo('app', tool)) {
      throw new ProtocolError(INVALID_PARAMS, `This App may not call a tool named "${name}".`);
    }
    const readOnly = tool.annotations?.readOnlyHint === true;
    if (!(await view.ask('authorize', { name, input, readOnly }, context.mcpReq.signal))) {
      throw new ProtocolError(REFUSED, `Permission to call the tool "${name}" was denied.`);
    }
    return (await forward(params, context)) as CallToolResult;
  };

  // The backend refuses every method but lists and reads.
  bridge.fallbackRequestHandler = async ({ params = {} }, context) =>
    (await forward(params, context)) as Result;
}
