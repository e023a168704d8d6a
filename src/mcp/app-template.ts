// Reads a UI resource of any dialect as an MCP App's template.
import type { McpUiResourceMeta } from '@modelcontextprotocol/ext-apps/app-bridge';
import { ProblemError } from '../transport/problem.js';
import { APP_MIME_TYPE, embeddedApps, isAppType, isWidgetType } from './app-metadata.js';
import { asJson, type Json } from './protocol.js';
import type { AppTemplate } from './types.js';

const MAX_HTML_BYTES = 16 * 1024 * 1024;

const isHtml = (mimeType: unknown): boolean => /^\s*text\/html\b/i.test(String(mimeType));

function wrongType(uri: unknown, mimeType: unknown): ProblemError {
  return new ProblemError({
    code: 'app-wrong-type',
    message: `The resource ${String(uri)} has the MIME type ${String(mimeType ?? '(none)')}, so it is not an App.`,
    remedy: `Have its server serve it as ${APP_MIME_TYPE}.`,
  });
}

function decode(blob: unknown): string {
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(blob as string), (c) => c.charCodeAt(0)));
  } catch {
    return '';
  }
}

function textOf({ uri, text, blob }: Json): string {
  const found = typeof text === 'string' ? text : decode(blob);
  if (found) return found;
  throw new ProblemError({
    code: 'app-missing',
    message: `The App ${String(uri)} has neither text nor a base64 blob.`,
    remedy: 'Have its server put the App’s HTML in the resource.',
  });
}

/** A resource's `_meta.ui`, and for what that lacks, ChatGPT's keys. */
function uiMetaOf({ _meta }: Json): McpUiResourceMeta {
  const { ui, 'openai/widgetCSP': csp, 'openai/widgetPrefersBorder': border } = asJson(_meta);
  const domains = asJson(csp) as Record<string, string[] | undefined>;
  return {
    ...(csp !== undefined && {
      csp: {
        connectDomains: domains.connect_domains,
        resourceDomains: domains.resource_domains,
        frameDomains: domains.frame_domains,
      },
    }),
    ...(typeof border === 'boolean' && { prefersBorder: border }),
    ...asJson(ui),
  };
}

/** The template in a `resources/read` item. `entry`, from `resources/list`, supplies what it lacks. */
export function readTemplate(item: Json, entry: Json = {}): AppTemplate {
  const mimeType = item.mimeType ?? entry.mimeType;
  if (!isHtml(mimeType) || !isAppType(mimeType)) throw wrongType(item.uri, mimeType);
  const meta = { ...uiMetaOf(entry), ...uiMetaOf(item) };
  return { html: textOf(item), meta, ...(isWidgetType(mimeType) && { dialect: 'openai' }) };
}

/** The template that a tool result carries in itself, as MCP-UI does: HTML, or a page's address. */
export function embeddedTemplate(result: unknown, uri: string): AppTemplate | undefined {
  const item = embeddedApps(result).get(uri);
  if (!item) return undefined;
  const { mimeType = 'text/html' } = item;
  if (isWidgetType(mimeType)) return readTemplate(item);
  const isList = /^\s*text\/uri-list\b/i.test(String(mimeType));
  if (!isList && !isHtml(mimeType)) throw wrongType(uri, mimeType);

  const text = textOf(item);
  const meta = uiMetaOf(item);
  const common = { dialect: 'mcp-ui', resourceMeta: asJson(item._meta) } as const;
  // Later versions of MCP-UI give an address the type of HTML.
  const url = (isList ? /^[ \t]*(https?:\/\/\S+)/im : /^\s*(https?:\/\/[^\s<]+)\s*$/i).exec(
    text,
  )?.[1];
  if (url && URL.canParse(url)) {
    const csp = { frameDomains: [new URL(url).origin, ...[meta.csp?.frameDomains ?? []].flat()] };
    return { ...common, html: '', url, meta: { ...meta, csp } };
  }
  if (!isList) return { ...common, html: text, meta };
  throw new ProblemError({
    code: 'app-missing',
    message: `The App ${uri} lists no http or https address.`,
    remedy: 'Have its server give the page’s whole URL.',
  });
}

/** Throws if the template's HTML is longer than `maxBytes`. */
export function checkSize(uri: string, { html }: AppTemplate, maxBytes = MAX_HTML_BYTES): void {
  // A UTF-16 unit takes at most three bytes, so most Apps need no encoding.
  const bytes = html.length * 3 > maxBytes ? new TextEncoder().encode(html).length : 0;
  if (bytes <= maxBytes) return;
  throw new ProblemError({
    code: 'app-too-large',
    message: `The App ${uri} has ${bytes} bytes of HTML, and the limit is ${maxBytes}.`,
    remedy: 'Make the App smaller, or raise `appSandbox.limits.htmlBytes`.',
  });
}
