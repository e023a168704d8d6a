import { realpathSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import sirv from 'sirv';

/** Returns false, and sends nothing, if it has no file at `path`. */
export type FileServer = (
  request: IncomingMessage,
  response: ServerResponse,
  path: string,
) => boolean;

/** `dist/cdn`, from source and from the build alike. */
function browserBuildFolder(): string {
  const manifest = createRequire(import.meta.url).resolve('acp-elements/package.json');
  return join(dirname(realpathSync(manifest)), 'dist', 'cdn');
}

export function serveFiles(
  folder: string,
  headers: (path: string) => Record<string, string> = () => ({}),
  gzip = false,
): FileServer {
  const serve = sirv(folder, {
    // Looks at the disk for each request, so that edits show.
    dev: true,
    etag: true,
    gzip,
    setHeaders(response, path) {
      const all = {
        'Cache-Control': 'no-cache',
        'X-Content-Type-Options': 'nosniff',
        ...headers(path),
      };
      for (const [name, value] of Object.entries(all)) response.setHeader(name, value);
      // sirv does not handle the file stream's errors, so a failed read would crash the process.
      response.once('pipe', (file) => {
        file.on('error', () => response.destroy());
        response.once('close', () => file.destroy());
      });
    },
  });
  return (request, response, path) => {
    // With `dev`, sirv would serve `.env` and `.git`.
    if (/(\/|\\|%2f|%5c)(\.|%2e)(?!well-known\/)|%00/i.test(path)) return false;
    let found = true;
    serve({ url: path, headers: request.headers } as IncomingMessage, response, () => {
      found = false;
    });
    return found;
  };
}

/** A chunk has the hash of its content in its name. The main entry only looks as if it did. */
const CHUNK = /^\/(?!acp-elements\.js).+-[\w-]{8}\.js$/;

export function serveBrowserBuild(): FileServer {
  const headers = (path: string): Record<string, string> => ({
    'Access-Control-Allow-Origin': '*',
    'Cross-Origin-Resource-Policy': 'cross-origin',
    ...(CHUNK.test(path) && { 'Cache-Control': 'public, max-age=31536000, immutable' }),
    // The sandbox page runs the HTML that it is given, and must never do so as this origin.
    ...(/\.(js|map)$/.test(path)
      ? {}
      : { 'Content-Security-Policy': 'sandbox allow-scripts allow-forms allow-modals' }),
  });
  return serveFiles(browserBuildFolder(), headers, true);
}
