import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { AppBridge, type McpUiHostContext } from '@modelcontextprotocol/ext-apps/app-bridge';
import { REPORT } from '../../sandbox/reports.js';
import { VERSION } from '../../transport/version.js';
import type { AppBackend } from '../../mcp/types.js';
import { AppTransport } from './app-transport.js';
import { ignore, type PortPeer } from './peer.js';
import { forwardServerRequests } from './server-requests.js';
import type { BridgeSettings, CallProgress, ViewApi } from './types.js';

const HOST_INFO = { name: 'acp-elements', version: VERSION };
const MAX_APP_TOOLS = 128;
const MAX_TOOL_PAGES = 16;

/** One App's `AppBridge`. It holds back all that is meant for the App until the handshake is over. */
export class GatedBridge {
  readonly #bridge: AppBridge;
  readonly #view: PortPeer<ViewApi>;
  readonly #stopListening: () => void;
  #context: McpUiHostContext;
  #call?: CallProgress;
  #initialized = false;
  #sent: 'nothing' | 'input' | 'end' = 'nothing';
  #listing: 'idle' | 'busy' | 'stale' = 'idle';

  constructor(
    backend: AppBackend,
    port: MessagePort,
    view: PortPeer<ViewApi>,
    settings: BridgeSettings,
  ) {
    const { capabilities, context, requestsPerSecond } = settings;
    const bridge = new AppBridge(null, HOST_INFO, capabilities, { hostContext: context });
    this.#bridge = bridge;
    this.#view = view;
    this.#context = context;

    forwardServerRequests(bridge, backend, view);
    this.#forwardViewRequests();
    bridge.oninitialized = () => this.#onInitialized();
    bridge.setNotificationHandler('notifications/tools/list_changed', () => this.#listTools());
    bridge.fallbackNotificationHandler = async ({ method, params }) => {
      if (method === REPORT) this.#tell('report', params);
    };
    this.#stopListening = backend.onListChanged((list) => {
      if (!this.#initialized) return;
      bridge.notification({ method: `notifications/${list}/list_changed` }).catch(ignore);
    });

    const transport = new AppTransport(port, backend, requestsPerSecond);
    transport.onclose = () => (this.#initialized = false);
    transport.onflood = () => this.#tell('flooded', undefined);
    transport.onfailure = (request) => this.#tell('failed', request);
    void bridge.connect(transport);
  }

  setContext(context: McpUiHostContext): void {
    this.#context = context;
    if (this.#initialized) this.#bridge.setHostContext(context);
  }

  setCall(call: CallProgress): void {
    this.#call = call;
    this.#deliver();
  }

  callTool(params: { name: string }, signal: AbortSignal): Promise<CallToolResult> {
    return this.#bridge.callTool(params, { signal });
  }

  async teardown(signal: AbortSignal): Promise<void> {
    if (this.#initialized) await this.#bridge.teardownResource({}, { signal });
  }

  close(): void {
    this.#stopListening();
    void this.#bridge.close();
  }

  #tell<Name extends keyof ViewApi>(name: Name, argument: Parameters<ViewApi[Name]>[0]): void {
    this.#view.ask(name, argument).catch(ignore);
  }

  #forwardViewRequests(): void {
    const bridge = this.#bridge;
    const { ask } = this.#view;
    bridge.onmessage = (params, { mcpReq }) => ask('message', params, mcpReq.signal);
    bridge.onopenlink = ({ url }, { mcpReq }) => ask('openLink', url, mcpReq.signal);
    bridge.ondownloadfile = (params, { mcpReq }) => ask('download', params, mcpReq.signal);
    bridge.onupdatemodelcontext = (params) => ask('setModelContext', params).then(() => ({}));
    bridge.onsetviewstate = ({ state }) => ask('setViewState', state).then(() => ({}));
    bridge.onrequestdisplaymode = async ({ mode }) => ({
      mode: await ask('requestDisplayMode', mode),
    });
    if (bridge.getCapabilities().sampling) {
      bridge.oncreatesamplingmessage = (params, { mcpReq }) => ask('sample', params, mcpReq.signal);
    }
    bridge.onloggingmessage = (entry) => this.#tell('log', entry);
    bridge.onrequestteardown = () => this.#tell('requestTeardown', undefined);
    bridge.onsizechange = ({ height }) => {
      if (height !== undefined) this.#tell('resize', height);
    };
  }

  /** Runs again for an App that mounts twice, whose second instance has heard nothing yet. */
  #onInitialized(): void {
    this.#initialized = true;
    this.#sent = 'nothing';
    this.#bridge.setHostContext(this.#context);
    this.#deliver();
    this.#tell('initialized', { modes: this.#bridge.getAppCapabilities()?.availableDisplayModes });
    void this.#listTools();
  }

  #deliver(): void {
    if (!this.#initialized || !this.#call || this.#sent === 'end') return;
    const bridge = this.#bridge;
    const { status, arguments: input, result, reason } = this.#call;
    if (this.#sent === 'nothing') {
      if (status === 'streaming') {
        if (Object.keys(input).length > 0)
          bridge.sendToolInputPartial({ arguments: input }).catch(ignore);
        return;
      }
      bridge.sendToolInput({ arguments: input }).catch(ignore);
      this.#sent = 'input';
    }
    if (status !== 'cancelled' && !result) return;
    this.#sent = 'end';
    (result ? bridge.sendToolResult(result) : bridge.sendToolCancelled({ reason })).catch(ignore);
  }

  /** One listing runs at a time; any number of changes during it cause one more. */
  async #listTools(): Promise<void> {
    if (!this.#initialized || !this.#bridge.getAppCapabilities()?.tools) return;
    if (this.#listing !== 'idle') {
      this.#listing = 'stale';
      return;
    }
    this.#listing = 'busy';
    // An App that cannot list its tools has none to offer.
    this.#tell('setTools', await this.#readTools().catch(() => []));
    const again = (this.#listing as string) === 'stale';
    this.#listing = 'idle';
    if (again) await this.#listTools();
  }

  async #readTools(): Promise<Tool[]> {
    const tools: Tool[] = [];
    let cursor: string | undefined;
    for (let page = 0; page < MAX_TOOL_PAGES && (page === 0 || cursor); page++) {
      const listed = await this.#bridge.listTools(cursor ? { cursor } : {});
      tools.push(...(listed.tools as Tool[]).slice(0, MAX_APP_TOOLS - tools.length));
      cursor = listed.nextCursor;
    }
    return tools;
  }
}
