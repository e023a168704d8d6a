import type { ContentBlock as McpBlock } from '@modelcontextprotocol/client';
import type { McpUiSupportedContentBlockModalities } from '@modelcontextprotocol/ext-apps/app-bridge';
import type { ContentBlock } from '../../session/state.js';
import type { Capability } from '../../session/types.js';

/** What the agent takes in a prompt, beside the text and links that all agents take. */
export type Accepted = Partial<Record<Capability, boolean>>;

export function modalities(accepted: Accepted): McpUiSupportedContentBlockModalities {
  return {
    text: {},
    resourceLink: {},
    ...(accepted.image && { image: {} }),
    ...(accepted.audio && { audio: {} }),
    ...(accepted.embeddedContext && { resource: {} }),
  };
}

/**
 * An App's block as a prompt's, or undefined if the agent cannot take it. Annotations and `_meta`
 * are left behind: the user does not see them, and agents may act on them.
 */
export function toPromptBlock(block: McpBlock, accepted: Accepted): ContentBlock | undefined {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: block.text };
    case 'image':
    case 'audio':
      return accepted[block.type]
        ? { type: block.type, data: block.data, mimeType: block.mimeType }
        : undefined;
    case 'resource_link':
      return { type: 'resource_link', uri: block.uri, name: block.name, mimeType: block.mimeType };
    case 'resource': {
      const { uri, mimeType } = block.resource;
      const body =
        'text' in block.resource ? { text: block.resource.text } : { blob: block.resource.blob };
      if (accepted.embeddedContext)
        return { type: 'resource', resource: { uri, mimeType, ...body } };
      return body.text === undefined ? undefined : { type: 'text', text: `${uri}\n${body.text}` };
    }
  }
}

/** All that can be read in the blocks, for the user to see before or after they are sent. */
export function describe(blocks: readonly (ContentBlock | McpBlock)[]): string {
  return blocks
    .map((block) => {
      if (block.type === 'text') return block.text;
      if (block.type === 'resource_link') return `[${block.name}: ${block.uri}]`;
      if (block.type !== 'resource') return `[${block.mimeType}]`;
      const { resource } = block;
      return 'text' in resource ? `[${resource.uri}]\n${resource.text}` : `[${resource.uri}]`;
    })
    .join('\n');
}
