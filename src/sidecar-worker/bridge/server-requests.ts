import {
  ProtocolError,
  type BaseContext,
  type CallToolResult,
  type Result,
} from '@modelcontextprotocol/client';
import type { AppBridge } from '@modelcontextprotocol/ext-apps/app-bridge';
import type { AppBackend } from '../types.js';
import { REFUSED } from './app-transport.js';
import { ignore, type Peer } from './peer.js';
import type { ViewApi } from './types.js';

const METHOD_NOT_FOUND = -32601;

/** Passes an App's MCP requests to its own server, tool calls by way of the permission policy. */
export function forwardServerRequests(
  bridge: AppBridge,
  backend: AppBackend,
  view: Peer<ViewApi>,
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
    const readOnly = tool?.annotations?.readOnlyHint === true;
    if (!(await view.ask('authorize', { name, input, readOnly }, context.mcpReq.signal))) {
      throw new ProtocolError(REFUSED, `Permission to call the tool "${name}" was denied.`);
    }
    return (await forward(params, context)) as CallToolResult;
  };

  bridge.fallbackRequestHandler = async ({ method, params = {} }, context) => {
    if (!/^(tools\/list$|resources\/|prompts\/)/.test(method)) {
      throw new ProtocolError(METHOD_NOT_FOUND, `This host does not support ${method}.`);
    }
    return (await forward(params, context)) as Result;
  };
}
