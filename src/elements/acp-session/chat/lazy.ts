import type { CSSResult } from 'lit';
import { messageOf } from '../../../transport/problem.js';
import { adopt } from '../../shared/adopt.js';
import type { Chat } from './chat.js';

/**
 * For templates: the function gives the module once it has come, with its `styles` in place, and
 * its first call fetches it. What must show while the network is down cannot be lazy.
 */
export function lazy<Module extends object>(
  load: () => Promise<Module>,
): (chat: Chat) => Module | undefined {
  const asked = new WeakSet<Chat>();
  let module: (Module & { styles?: CSSResult }) | undefined;
  const fetchFor = async (chat: Chat): Promise<void> => {
    asked.add(chat);
    try {
      module = await load();
      chat.changed();
    } catch (error) {
      const message = 'A part of the chat could not be loaded.';
      const remedy = 'Check the network, then reload the page.';
      const detail = messageOf(error);
      chat.problems.report({ problem: { code: 'load-failed', message, remedy, detail } });
    }
  };
  return (chat) => {
    if (module?.styles) adopt(chat.element.shadowRoot, module.styles);
    if (!module && !asked.has(chat)) void fetchFor(chat);
    return module;
  };
}
