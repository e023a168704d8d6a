import { nothing } from 'lit';
import type { McpAppView } from './mcp-app-view.js';
import type { AppDisplayMode, AppViewStatus } from './types.js';

/** The working part of a view. */
export class ViewController {
  status: AppViewStatus = 'loading';
  displayMode: AppDisplayMode = 'inline';

  constructor(host: McpAppView) {
    host.requestUpdate();
  }

  async teardown(): Promise<void> {}

  render(): unknown {
    return nothing;
  }
}
