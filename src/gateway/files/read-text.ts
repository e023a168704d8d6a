import { isUtf8 } from 'node:buffer';
import { ProblemError } from '../../transport/problem.js';
import type { UserFiles } from '../isolation/user-files.js';
import { nextSlice } from '../time-slices.js';

const MAX_FILE_BYTES = 2 ** 20;

export const fileNotShown = (reason: string, remedy = 'Open it in an editor.'): ProblemError =>
  new ProblemError({
    code: 'file-not-shown',
    message: `This file cannot be shown: ${reason}.`,
    remedy,
  });

/** `real` comes from `confine`. */
export async function readText(
  files: UserFiles,
  real: string,
  maxBytes = MAX_FILE_BYTES,
): Promise<string> {
  const file = await files.open(real, 'read').catch((error: NodeJS.ErrnoException) => {
    if (error instanceof ProblemError) throw error;
    const { code } = error;
    throw code === 'ENOENT' || code === 'ENOTDIR'
      ? fileNotShown('it does not exist', 'It may have been moved or deleted.')
      : fileNotShown(`the gateway could not open it (${code})`);
  });
  try {
    const opened = await file.stat();
    if (!opened.isFile()) throw fileNotShown('it is a folder or a device');
    if (opened.size > maxBytes) throw fileNotShown(`it is larger than ${maxBytes / 2 ** 20} MiB`);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(opened.size), 0, opened.size, 0);
    await nextSlice();
    const bytes = buffer.subarray(0, bytesRead);
    if (bytes.includes(0) || !isUtf8(bytes)) throw fileNotShown('it is not UTF-8 text');
    return bytes.toString();
  } finally {
    await file.close();
    // Sending it is as much work again.
    await nextSlice();
  }
}
