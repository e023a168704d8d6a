/**
 * MCP-UI's messages, on MCP Apps. It runs in the App's frame, and stays quiet until the first such
 * message, since an embedded resource may as well be static or speak MCP Apps itself.
 */
import { readSetup } from '../setup.js';
import { createAppClient } from './app-client.js';
import type { AdapterSetup } from './types.js';

type Json = Record<string, unknown>;
interface Message {
  type?: unknown;
  messageId?: unknown;
  payload?: Json;
}

const state = readSetup<AdapterSetup>();
const { url, resourceMeta = {} } = state;
const initialData = resourceMeta['mcpui.dev/ui-initial-render-data'] as Json | undefined;
const client = createAppClient(state, () => sendRenderData());
const frame = url === undefined ? undefined : document.createElement('iframe');

function tell(message: Message): void {
  if (frame) return frame.contentWindow?.postMessage(message, '*');
  const event = new MessageEvent('message', { data: message, origin: 'null' });
  dispatchEvent(Object.defineProperty(event, 'source', { value: parent }));
}

function sendRenderData(messageId?: unknown): void {
  const { theme, locale, displayMode } = state.context;
  const call = { toolInput: state.input, toolOutput: state.result?.structuredContent };
  const renderData = { theme, locale, displayMode, ...call, ...initialData };
  tell({ type: 'ui-lifecycle-iframe-render-data', messageId, payload: { renderData } });
}

function resize(height: unknown): void {
  const pixels = Number(String(height).replace(/px$/, ''));
  if (pixels > 0) client.notify('ui/notifications/size-changed', { height: pixels });
}

const ACTIONS = new Map<unknown, (payload: Json, messageId: unknown) => unknown>([
  ['tool', ({ toolName, params }) => client.callTool(toolName, params)],
  ['prompt', ({ prompt }) => client.sendPrompt(prompt)],
  ['link', ({ url }) => client.openLink(url)],
  [
    'intent',
    ({ intent, params }) =>
      client.sendPrompt(params ? `${intent}: ${JSON.stringify(params)}` : intent),
  ],
  [
    'notify',
    ({ message }) => client.notify('notifications/message', { level: 'info', data: message }),
  ],
  ['ui-size-change', ({ height }) => resize(height)],
  ['size-change', ({ height }) => resize(height)],
  ['ui-lifecycle-iframe-ready', () => client.connect().then(() => sendRenderData())],
  ['ui-request-render-data', (_, messageId) => sendRenderData(messageId)],
]);

async function act({ type, messageId, payload = {} }: Message): Promise<void> {
  const answer = (kind: string, outcome?: Json): unknown =>
    messageId !== undefined && tell({ type: kind, messageId, payload: { messageId, ...outcome } });
  // `postMessage` never answers within the call.
  await Promise.resolve();
  answer('ui-message-received');
  try {
    const action = ACTIONS.get(type);
    if (!action) throw new Error('This host has no such action.');
    answer('ui-message-response', { response: await action(payload, messageId) });
  } catch (error) {
    const { message } = error as Error;
    answer('ui-message-response', { error: message });
    client.notify('notifications/message', { level: 'warning', data: `${type}: ${message}` });
  }
}

const isAction = (message: Message | null | undefined): message is Message =>
  typeof message?.type === 'string' && (ACTIONS.has(message.type) || /^ui-/.test(message.type));

function embed(page: HTMLIFrameElement, address: URL): void {
  if (initialData) address.searchParams.set('waitForRenderData', 'true');
  page.src = address.href;
  page.title = address.host;
  page.style.cssText = 'position:fixed;inset:0;width:100%;height:100%;border:0';
  addEventListener('message', ({ source, data }) => {
    if (source === page.contentWindow && isAction(data)) void act(data);
  });
  document.body.append(page);
}

const post = parent.postMessage;
parent.postMessage = (message) => (isAction(message) ? void act(message) : post(message, '*'));

addEventListener('DOMContentLoaded', () => {
  if (frame) embed(frame, new URL(url!));
  const size = resourceMeta['mcpui.dev/ui-preferred-frame-size'];
  if (Array.isArray(size)) resize(size[1]);
  if (initialData) (frame ?? window).addEventListener('load', () => sendRenderData());
});
