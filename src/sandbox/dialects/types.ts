import type { CallToolResult } from '@modelcontextprotocol/client';
import type { McpUiHostContext } from '@modelcontextprotocol/ext-apps/app-bridge';

/** What an adapter knows of its call. It has this before the App's first script runs. */
export interface CallState {
  context: McpUiHostContext;
  input?: Record<string, unknown>;
  result?: CallToolResult;
}

export interface AdapterSetup extends CallState {
  /** The `_meta` of an embedded resource. */
  resourceMeta?: Record<string, unknown>;
  /** The page that an embedded resource names in place of HTML. */
  url?: string;
}
