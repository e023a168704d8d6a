import type { AppCall, AppHost } from '../../apps/types.js';
import { randomId } from '../../transport/id.js';
import type { ConversationContext } from '../shared/conversation.js';
import { ownName, type Launch, type TargetProperties } from './target.js';

/** Holds a random id that stands for this tab, or with `persist="local"` for this browser. */
const OWNER_KEY = 'acp-elements:canvas:v1';

type View = HTMLElement & TargetProperties;

/**
 * Stores a canvas's call between page loads, in the App storage of the conversation element's user.
 * Its key names no conversation, because a canvas stays when the conversation changes.
 */
export class CanvasRecord {
  readonly #context: ConversationContext;
  readonly #name: string;

  constructor(view: View, context: ConversationContext, { server, tool, input }: Launch) {
    this.#context = context;
    const views = (view.getRootNode() as ParentNode).querySelectorAll<View>(view.localName);
    const siblings = [...views].filter((other) => other.for === view.for && other.tool === tool);
    const place = view.id || siblings.indexOf(view);
    this.#name = JSON.stringify([view.for, place, ownName(server), tool, input]);
  }

  async read(): Promise<AppCall | undefined> {
    const key = this.#key(false);
    // A canvas with a server of its own waits for its conversation only if something may be stored.
    const parts = key ? await this.#context.ready().catch(() => undefined) : undefined;
    const call = await parts?.apps.recall(key!);
    return call && { ...call, restored: true };
  }

  write(apps: AppHost, call: AppCall): void {
    const key = this.#key(true);
    if (key) apps.keep(key, call);
  }

  #key(create: boolean): string | undefined {
    const persist: unknown = Reflect.get(this.#context.element, 'persist') ?? 'tab';
    if (persist !== 'tab' && persist !== 'local') return undefined;
    try {
      const storage = persist === 'local' ? localStorage : sessionStorage;
      if (create && !storage.getItem(OWNER_KEY)) storage.setItem(OWNER_KEY, randomId());
      const owner = storage.getItem(OWNER_KEY);
      return owner ? `canvas:${owner}:${this.#name}` : undefined;
    } catch {
      // Where web storage is refused, the tool runs again after a reload.
      return undefined;
    }
  }
}
