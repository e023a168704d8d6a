import type { ContentBlock } from '../../session/state.js';
import type { ClientState } from '../../session/types.js';
import { ProblemError } from '../../transport/problem.js';
import type { Mention } from '../types.js';

const MESSAGE_BYTES = 32 * 2 ** 20;
/** Base64 makes four bytes of three. */
const BASE64_SHARE = 3 / 4;

/** A multiple of three, so that the pieces can be joined, and few enough to pass as arguments. */
const PIECE_BYTES = 3 * 8192;

async function base64(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  let text = '';
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    const piece = bytes.subarray(start, start + PIECE_BYTES);
    text += btoa(Reflect.apply(String.fromCharCode, undefined, piece));
  }
  return text;
}

const megabytes = (bytes: number): string => `${Number((bytes / 2 ** 20).toPrecision(3))} MiB`;

async function toBlock(file: File, { capabilities, gateway }: ClientState): Promise<ContentBlock> {
  const { name, size, type: mimeType } = file;
  const limit = (gateway?.maxMessageBytes ?? MESSAGE_BYTES) * BASE64_SHARE;
  if (size > limit) {
    throw new ProblemError({
      code: 'file-too-large',
      message: `“${name}” has ${megabytes(size)}, and the limit for a file is ${megabytes(limit)}.`,
      remedy: 'Attach a smaller file, or tell the agent where to find this one.',
    });
  }
  // Models take SVG as text, not as a picture.
  const type = /^(image|audio)\/(?!svg)/.exec(mimeType)?.[1] as 'image' | 'audio' | undefined;
  if (type && capabilities[type]) return { type, mimeType, data: await base64(file) };
  if (type || !capabilities.embeddedContext) {
    throw new ProblemError({
      code: 'unsupported-content',
      message: `This agent does not accept files such as “${name}”.`,
      remedy: 'Paste its text, tell the agent where to find it, or choose another agent.',
    });
  }
  const uri = `attachment:///${encodeURIComponent(name)}`;
  const text = await file.text();
  // Browsers give source files no type or a wrong one (.ts is video), so the content decides.
  const binary = text.includes('\0') || text.includes('\uFFFD');
  const resource = binary
    ? { uri, mimeType: mimeType || 'application/octet-stream', blob: await base64(file) }
    : { uri, mimeType: /^text|json|xml/.test(mimeType) ? mimeType : 'text/plain', text };
  return { type: 'resource', resource };
}

function mentionBlock({ name, uri, text }: Mention, { capabilities }: ClientState): ContentBlock {
  return typeof text === 'string' && capabilities.embeddedContext
    ? { type: 'resource', resource: { uri, mimeType: 'text/plain', text } }
    : { type: 'resource_link', name, uri, ...(text ? { description: text } : {}) };
}

/** Rejects with a `ProblemError` for a file that the agent does not accept, or that cannot be read. */
export async function readFile(file: File | Mention, client: ClientState): Promise<ContentBlock> {
  if ('uri' in file) return mentionBlock(file, client);
  try {
    return await toBlock(file, client);
  } catch (error) {
    if (error instanceof ProblemError) throw error;
    throw new ProblemError({
      code: 'unreadable-file',
      message: `“${file.name}” could not be read.`,
      remedy: 'Check that it is a file, not a folder, and attach it again.',
    });
  }
}
