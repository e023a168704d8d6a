import { resolvePath } from '../../session/paths.js';
import type { Session } from '../../session/types.js';
import { READ_FILE } from '../../transport/extensions.js';
import { ProblemError } from '../../transport/problem.js';

export interface FileText {
  readonly text: string;
  /** It comes from a tool call, so its lines may not be the file's. */
  readonly reported?: boolean;
}

/** What the latest tool call that wrote or read this file showed of it. */
function reportedText(session: Session, path: string): string | undefined {
  const { toolCalls, cwd } = session.getSnapshot();
  const isFile = (other: string): boolean => resolvePath(cwd, other) === resolvePath(cwd, path);
  for (const { content, kind, locations, status } of toolCalls.toReversed()) {
    const isRead =
      kind === 'read' && status !== 'failed' && locations.some((at) => isFile(at.path));
    for (const item of content.toReversed()) {
      if (item.type === 'diff' && isFile(item.path)) return item.newText;
      if (isRead && item.type === 'content' && item.content.type === 'text') {
        const { text } = item.content;
        return /^(`{3,})[^`\n]*\n(.*)\n\1\n?$/s.exec(text)?.[2] ?? text;
      }
    }
  }
  return undefined;
}

/** The file as it is now on the gateway. Where there is none, or the file is not there, what the agent reported. */
export async function fileText(session: Session, path: string): Promise<FileText> {
  const { client, id: sessionId } = session;
  let failure: unknown = new ProblemError({
    code: 'file-not-shown',
    message: 'This file cannot be shown: the agent has not sent its text.',
    remedy: 'Open it in an editor.',
  });
  if (client.getSnapshot().gateway?.files) {
    try {
      return (await client.request(READ_FILE, { sessionId, path })) as FileText;
    } catch (error) {
      failure = error;
    }
  }
  const text = reportedText(session, path);
  if (text === undefined) throw failure;
  return { text, reported: true };
}
