import type { ContentBlock, ToolCall } from '../../session/state.js';

/** A code block in the agent's Markdown. */
export interface CodeBlock {
  /** The first word after the opening fence, or an empty string. */
  readonly language: string;
  readonly text: string;
  /** False while more of the block may arrive. */
  readonly complete: boolean;
}

/**
 * Returns a DOM node, or nothing for the default rendering. It is called again when `value`
 * changes, with the node that it last returned for the same tool call or code block.
 */
export type Renderer<Value> = {
  // A method's parameters are bivariant, so a renderer may declare `previous` as its own node type.
  render(value: Value, previous: Node | undefined): Node | null | undefined | void;
}['render'];

/** The page's own rendering of parts of the transcript. The page's CSS applies to the nodes. */
export interface Renderers {
  readonly tool?: Renderer<ToolCall>;
  readonly code?: Renderer<CodeBlock>;
}

/** The reply whose button was pressed. */
export interface ReplyMessage {
  /** Unique within its conversation, and the same after a reload. */
  readonly id: string;
  readonly sessionId: string;
  /** The reply's Markdown. */
  readonly text: string;
  readonly content: readonly ContentBlock[];
}

/** A button under each finished reply. */
export interface MessageAction {
  /** The button's text. With an icon, it is the tooltip and the accessible name. */
  readonly label: string;
  /** Text such as an emoji, or an element such as an `<svg>`, which is cloned for each button. */
  readonly icon?: string | Element;
  run(message: ReplyMessage): unknown;
}
