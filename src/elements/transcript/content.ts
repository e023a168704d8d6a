// What messages, tool calls and permission requests hold. The styles are in `transcriptStyles`.
import type { ToolCallContent } from '@agentclientprotocol/sdk';
import { html, nothing, type TemplateResult } from 'lit';
import type { ContentBlock, Terminal } from '../../session/state.js';
import { icon } from '../shared/icon.js';
import { baseName, decodePath } from '../shared/names.js';
import type { StringOverrides } from '../shared/strings.js';
import type { ContentContext } from './context.js';
import { codeBlock, codeRuns } from './drawing/code.js';
import { draw } from './drawing/draw.js';
import { showControls } from './drawing/invisible.js';
import { link } from './drawing/links.js';
import { glyph, tag } from './drawing/nodes.js';
import { icons } from './cards/icons.js';
import { markdown } from './markdown/markdown.js';
import { diffPanel, terminalPanel } from './cards/panels.js';
import { firstLineOf, readToolText, type CallMetadata } from './cards/tool-text.js';
import { wordsFor, type Words } from './strings.js';
import { cardStyles } from './styles/cards.js';
import { addStyles } from './styles/extend.js';
import { panelStyles } from './styles/panels.js';

/** Adds the rules for cards and panels to `transcriptStyles`. */
export const extendStyles = (): void => addStyles(cardStyles, panelStyles);

export interface ContentOptions {
  readonly strings?: () => StringOverrides | undefined;
  readonly terminals?: Readonly<Record<string, Terminal>>;
  /** Paths under it are shown relative to it. */
  readonly cwd?: string;
  readonly call?: CallMetadata;
}

export function shortPath(given: string, cwd = ''): string {
  const path = given.startsWith('file:///') ? decodePath(given.slice('file://'.length)) : given;
  const isInside = cwd && path.startsWith(cwd) && /[\\/]/.test(path.charAt(cwd.length));
  return isInside ? path.slice(cwd.length + 1) : path;
}

export function code(text: string, label: string, language: string, t: Words): unknown {
  return draw([text, label, t], () => [
    codeBlock(codeRuns(showControls(text), language), label, t),
  ]);
}

export function fold(name: string, summary: unknown, body: unknown): TemplateResult {
  return html`<details class="t-fold" part=${name}>
    <summary>${summary}<span class="t-chevron"></span></summary>
    <div class="t-body">${body}</div>
  </details>`;
}

function attachment(uri: string, name: string): unknown {
  const children = [glyph(icons.file), link(uri, [name], uri)];
  return draw([uri, name], () => [tag('span', { class: 't-chip', part: 'resource' }, children)]);
}

/** Media is shown from the bytes that came with it. Its `uri` is never fetched. */
function media(type: string, data: string, name: string | undefined, t: Words): unknown {
  const source = `data:${encodeURI(type)};base64,${data}`;
  return type.startsWith('audio/')
    ? html`<audio
        part="audio"
        controls
        aria-label=${name ?? t('transcript.audio')}
        src=${source}
      ></audio>`
    : html`<img class="t-image" part="image" alt=${name ?? t('transcript.image')} src=${source} />`;
}

export function renderBlock(block: ContentBlock, t: Words): unknown {
  switch (block.type) {
    case 'text':
      return markdown(block.text, t);
    case 'image':
    case 'audio':
      return media(block.mimeType, block.data, undefined, t);
    case 'resource_link': {
      const { uri, name, title } = block;
      // Agents often cut the name from the URI, and leave it encoded.
      return attachment(uri, title ?? (uri.endsWith(name) ? decodePath(name) : name));
    }
    case 'resource': {
      const { resource } = block;
      const name = baseName(resource.uri);
      if ('text' in resource) {
        const summary = html`${icon(icons.file)}<span class="t-title" title=${resource.uri}
            >${name}</span
          >`;
        return fold('resource', summary, code(resource.text, name, name.split('.').at(-1)!, t));
      }
      const type = resource.mimeType ?? '';
      if (/^(image|audio)\//.test(type)) return media(type, resource.blob, name, t);
      const href = `data:application/octet-stream;base64,${resource.blob}`;
      return html`<a class="t-chip" part="resource" download=${name} href=${href}
        >${icon(icons.down)}${name}</a
      >`;
    }
    default:
      return nothing;
  }
}

function toolText(given: string, call: CallMetadata, t: Words): unknown {
  const { format, text, language = '' } = readToolText(given, call);
  if (format === 'terminal') return terminalPanel({ output: text }, t);
  if (format === 'markdown') return html`<div class="t-output">${markdown(text, t)}</div>`;
  const extension = call.kind === 'read' ? call.locations?.[0]?.path.split('.').at(-1) : '';
  const box = code(text, language || t('transcript.output'), language || extension || '', t);
  return html`<div class="t-verbatim">${box}</div>`;
}

export function toolContent(
  item: ToolCallContent,
  context: ContentContext,
  call: CallMetadata,
): unknown {
  const { t, cwd } = context;
  switch (item.type) {
    case 'diff':
      return diffPanel(
        {
          name: shortPath(item.path, cwd),
          path: item.path,
          line: call.locations?.find(({ path }) => path === item.path)?.line,
        },
        item.oldText ?? undefined,
        item.newText,
        t,
        firstLineOf(item, call),
      );
    case 'terminal':
      return terminalPanel(context.terminal(item.terminalId), t);
    case 'content': {
      const block = item.content;
      return block.type === 'text' ? toolText(block.text, call, t) : renderBlock(block, t);
    }
    default:
      return nothing;
  }
}

/** A tool call's diffs, text, media and terminals. */
export function renderToolContent(
  content: readonly ToolCallContent[],
  { strings, terminals = {}, cwd, call = {} }: ContentOptions = {},
): TemplateResult {
  extendStyles();
  const context: ContentContext = {
    t: wordsFor(strings?.()),
    cwd,
    terminal: (id) => terminals[id],
  };
  return html`<div class="t-stack">
    ${content.map((item) => toolContent(item, context, call))}
  </div>`;
}

/** Markdown from an agent. Nothing in it runs, and nothing is fetched unasked. */
export function renderMarkdown(text: string, { strings }: ContentOptions = {}): TemplateResult {
  return html`${markdown(text, wordsFor(strings?.()))}`;
}
