// What MCP messages say about Apps, and the same messages without it, which is how agents get them.
import type { Tool } from '@modelcontextprotocol/client';
import { asItems, asJson, withoutMeta, type Json } from './protocol.js';

export const UI_EXTENSION = 'io.modelcontextprotocol/ui';

export const APP_MIME_TYPE = 'text/html;profile=mcp-app';

/** The type of a ChatGPT widget. */
export const WIDGET_MIME_TYPE = 'text/html+skybridge';

const partsOf = (mimeType: unknown): string[] =>
  String(mimeType).toLowerCase().replace(/[\s"]/g, '').split(';');

export const isWidgetType = (mimeType: unknown): boolean =>
  partsOf(mimeType).includes(WIDGET_MIME_TYPE);

export const isAppType = (mimeType: unknown): boolean =>
  partsOf(mimeType).includes('profile=mcp-app') || isWidgetType(mimeType);

export const isAppUri = (uri: unknown): boolean => typeof uri === 'string' && /^ui:/i.test(uri);

const asUri = (value: unknown): string | undefined =>
  typeof value === 'string' ? value : undefined;

/** The URI of the tool's MCP App. The nested key wins over the older, flat one. */
export const mcpAppUriOf = ({ _meta }: Tool): string | undefined =>
  asUri(asJson(_meta?.ui).resourceUri ?? _meta?.['ui/resourceUri']);

/** The URI of the tool's App, in any dialect that declares one. */
export const resourceUriOf = (tool: Tool): string | undefined =>
  mcpAppUriOf(tool) ?? asUri(tool._meta?.['openai/outputTemplate']);

export function isVisibleTo(caller: 'model' | 'app', { _meta }: Tool): boolean {
  const { visibility } = asJson(_meta?.ui);
  if (visibility != null) return [visibility].flat().includes(caller);
  return caller === 'model'
    ? _meta?.['openai/visibility'] !== 'private'
    : _meta?.['openai/widgetAccessible'] !== false;
}

/** Also drops other hosts' keys that name an App, such as `openai/outputTemplate`. */
function withoutAppMeta<Item extends object>(item: Item): Item {
  const fields = asJson(item);
  const meta = asJson(fields._meta);
  const isApps = (key: string): boolean =>
    /^(io\.modelcontextprotocol\/)?ui($|\/)|^openai\/(widget|outputTemplate)/.test(key) ||
    /"ui:\/\//i.test(JSON.stringify(meta[key]));
  return withoutMeta(fields, isApps) as Item;
}

/** The tool as the agent sees it. `local` is for the page's tools and those of live Apps. */
export function toolForAgent(tool: Tool, local: boolean): Tool {
  const shown: Json = withoutAppMeta(tool);
  // Claude hides other tools behind a search, which keeps a long list out of its context.
  if (local || resourceUriOf(tool) !== undefined) {
    shown._meta = { ...asJson(shown._meta), 'anthropic/alwaysLoad': true };
  }
  // The proxy runs a task as a plain call.
  delete shown.execution;
  // An App's structured result is withheld, and a client would miss it if a schema promised it.
  if (resourceUriOf(tool) !== undefined) delete shown.outputSchema;
  return shown as Tool;
}

/** Whether a resource, template, content block or prompt message is, links to or embeds an App. */
function isApp(item: Json): boolean {
  const { uri, uriTemplate, mimeType, resource, content } = item;
  const inner = resource ?? content;
  return isAppUri(uri ?? uriTemplate) || isAppType(mimeType) || (!!inner && isApp(asJson(inner)));
}

/** The Apps that a tool result embeds, by URI. */
export function embeddedApps(result: unknown): Map<string, Json> {
  const resources = asItems(asJson(result).content).map(({ resource }) => asJson(resource));
  return new Map(resources.filter(isApp).map((resource) => [String(resource.uri), resource]));
}

/** A tool result with only one of the Apps that it embeds. */
export function resultForApp(result: Json, resource: Json): Json {
  const isKept = (block: Json): boolean => block.resource === resource || !isApp(block);
  return { ...result, content: asItems(result.content).filter(isKept) };
}

const ITEM_FIELDS = [
  'content',
  'contents',
  'messages',
  'resources',
  'resourceTemplates',
  'prompts',
];

/** Any result as the agent sees it. Text is never rewritten. */
export function resultForAgent(result: Json): Json {
  const shown = withoutAppMeta(result);
  for (const field of ITEM_FIELDS.filter((name) => name in shown)) {
    shown[field] = asItems(shown[field])
      .filter((item) => !isApp(item))
      .map(withoutAppMeta);
  }
  return shown;
}

/** The result of an App's tool as the agent sees it: the rest is data for the App to draw. */
export function appResultForAgent(result: Json): Json {
  const { structuredContent, isError } = result;
  const content = asItems(resultForAgent(result).content);
  const status = isError ? { isError } : {};
  if (content.length > 0) return { content, ...status };
  // Some agents show their model only `content`, and others only `structuredContent`.
  const text = JSON.stringify(structuredContent) ?? (isError ? 'Failed.' : 'Done.');
  const data = structuredContent === undefined ? {} : { structuredContent };
  return { content: [{ type: 'text', text }], ...data, ...status };
}
