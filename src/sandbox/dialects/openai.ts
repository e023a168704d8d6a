/** ChatGPT's `window.openai`, on MCP Apps. It runs in the App's frame. */
import { readSetup } from '../setup.js';
import { createAppClient } from './app-client.js';
import type { AdapterSetup } from './types.js';

type Json = Record<string, unknown>;

const state = readSetup<AdapterSetup>();
const client = createAppClient(state, publish);
let widgetState = state.context.viewState ?? null;
const published = new Map<string, string | undefined>();

function globals(): Json {
  const { context, input, result } = state;
  const { theme, locale, displayMode, platform, deviceCapabilities } = context;
  const size: { height?: number; maxHeight?: number } = context.containerDimensions ?? {};
  return {
    toolInput: input ?? {},
    toolOutput: result?.structuredContent ?? null,
    toolResponseMetadata: result?._meta ?? null,
    widgetState,
    theme,
    locale,
    displayMode,
    view: { mode: displayMode },
    maxHeight: size.height ?? size.maxHeight,
    safeArea: { insets: { top: 0, right: 0, bottom: 0, left: 0 } },
    userAgent: {
      device: { type: platform === 'mobile' ? 'mobile' : 'desktop' },
      capabilities: { hover: true, touch: false, ...deviceCapabilities },
    },
  };
}

/** Fires `openai:set_globals` with the values that changed. The others keep their identity, for React. */
function publish(): void {
  const changes: Json = {};
  for (const [name, value] of Object.entries(globals())) {
    const text = JSON.stringify(value);
    if (published.get(name) !== text) changes[name] = value;
    published.set(name, text);
  }
  if (Object.keys(changes).length === 0) return;
  Object.assign(openai, changes);
  dispatchEvent(new CustomEvent('openai:set_globals', { detail: { globals: changes } }));
}

/** The model sees a widget's state, or only its `modelContent` where it is split that way. */
async function shareState(): Promise<void> {
  const { hostCapabilities } = await client.connect();
  if (!hostCapabilities.updateModelContext) return;
  const isSplit = widgetState && ('modelContent' in widgetState || 'privateContent' in widgetState);
  const shown = isSplit ? widgetState?.modelContent : widgetState;
  const text = typeof shown === 'string' ? shown : JSON.stringify(shown);
  const content = shown == null || text === '{}' ? [] : [{ type: 'text', text }];
  await client.request('ui/update-model-context', { content });
}

const openai = {
  ...globals(),
  async callTool(name: string, input?: Json): Promise<Json> {
    const result = await client.callTool(name, input);
    const texts = result.content.flatMap((block) => (block.type === 'text' ? block.text : []));
    return { ...result, result: texts.join('\n'), meta: result._meta };
  },
  async setWidgetState(next: Json | null): Promise<void> {
    if (JSON.stringify(next ?? null) === JSON.stringify(widgetState)) return;
    widgetState = JSON.parse(JSON.stringify(next ?? null)) as Json | null;
    publish();
    await Promise.all([client.request('ui/set-view-state', { state: widgetState }), shareState()]);
  },
  sendFollowUpMessage: ({ prompt }: { prompt: string }) => client.sendPrompt(prompt),
  openExternal: ({ href }: { href: string }) => client.openLink(href),
  requestDisplayMode: ({ mode }: { mode: string }) =>
    client.request('ui/request-display-mode', { mode }),
  requestClose: async () => client.notify('ui/notifications/request-teardown', {}),
  notifyIntrinsicHeight: (height: number) =>
    client.notify('ui/notifications/size-changed', { height }),
  /** There is no button to open a widget's own site, so the address is not needed. */
  setOpenInAppUrl: async () => undefined,
};

Object.assign(window, { openai });
// By then the widget's own scripts are listening for the first event.
addEventListener('DOMContentLoaded', () => void client.connect());
