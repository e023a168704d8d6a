// What messages, tool calls and permission requests hold. The styles are in `transcriptStyles`.
import type { ToolCallContent } from '@agentclientprotocol/sdk';
import { html, nothing, type TemplateResult } from 'lit';
import type { ContentBlock, Terminal } from '../../session/state.js';
import { icon } from '../shared/icon.js';
import type { StringOverrides } from '../shared/strings.js';
import type { ContentContext } from './context.js';
import { codeBlock, codeRuns } from './drawing/code.js';
import { draw } from './drawing/draw.js';
import { link } from './drawing/links.js';
import { glyph, tag } from './drawing/nodes.js';
import { icons } from './cards/icons.js';
import { markdown } from './markdown/markdown.js';
import { diffPanel, terminalPanel } from './cards/panels.js';
import { wordsFor, type Words } from './strings.js';
import { extendStyles } from './styles/extend.js';

/** A tool's output longer than this is a dump, and parsing it as Markdown would hold up the page. */
const MOST_TOOL_MARKDOWN = 100_000;

export interface ContentOptions {
  readonly strings?: () => StringOverrides | undefined;
  readonly terminals?: Readonly<Record<string, Terminal>>;
  /** Paths under it are shown relative to it. */
  readonly cwd?: string;
}

export function shortPath(path: string, cwd = ''): string {
  const isInside = cwd && path.startsWith(cwd) && /[\\/]/.test(path.charAt(cwd.length));
  return isInside ? path.slice(cwd.length + 1) : path;
}

const nameOf = (uri: string): string => uri.split(/[\\/]/).findLast(Boolean) ?? uri;

export function code(text: string, label: string, language: string, t: Words): unknown {
  return draw([text, label, t], () => [codeBlock(codeRuns(text, language), label, t)]);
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
    case 'resource_link':
      return attachment(block.uri, block.title ?? block.name);
    case 'resource': {
      const { resource } = block;
      const name = nameOf(resource.uri);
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

export function toolContent(item: ToolCallContent, context: ContentContext): unknown {
  const { t, cwd } = context;
  switch (item.type) {
    case 'diff':
      return diffPanel(shortPath(item.path, cwd), item.oldText ?? undefined, item.newText, t);
    case 'terminal':
      return terminalPanel(context.terminal(item.terminalId), t);
    case 'content': {
      const block = item.content;
      if (block.type !== 'text') return renderBlock(block, t);
      if (block.text.includes('\x1b[')) return terminalPanel({ output: block.text }, t);
      return block.text.length > MOST_TOOL_MARKDOWN
        ? code(block.text, t('transcript.output'), '', t)
        : html`<div class="t-output">${renderBlock(block, t)}</div>`;
    }
    default:
      return nothing;
  }
}

/** A tool call's diffs, text, media and terminals. */
export function renderToolContent(
  content: readonly ToolCallContent[],
  { strings, terminals = {}, cwd }: ContentOptions = {},
): TemplateResult {
  extendStyles();
  const context: ContentContext = {
    t: wordsFor(strings?.()),
    cwd,
    terminal: (id) => terminals[id],
  };
  return html`<div class="t-stack">${content.map((item) => toolContent(item, context))}</div>`;
}

/** Markdown from an agent. Nothing in it runs, and nothing is fetched unasked. */
export function renderMarkdown(text: string, { strings }: ContentOptions = {}): TemplateResult {
  return html`${markdown(text, wordsFor(strings?.()))}`;
}
