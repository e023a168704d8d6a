import { messageOf, ProblemError } from '../../../transport/problem.js';
import type { Chat } from './chat.js';

/** For templates: the function gives the module once it has come, and its first call fetches it. */
export function lazy<Module>(load: () => Promise<Module>): (chat: Chat) => Module | undefined {
  const asked = new WeakSet<Chat>();
  let module: Module | undefined;
  return (chat) => {
    if (module || asked.has(chat)) return module;
    asked.add(chat);
    load().then(
      (loaded) => {
        module = loaded;
        chat.changed();
      },
      (error: unknown) =>
        chat.problems.report(
          new ProblemError({
            code: 'load-failed',
            message: 'A part of the chat could not be loaded.',
            remedy: 'Check the network, then reload the page.',
            detail: messageOf(error),
          }),
        ),
    );
    return undefined;
  };
}
