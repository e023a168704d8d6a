// How the script-tag build is split. Left alone, Rollup makes a chunk for each set of importers:
// two dozen files for a text chat, which compress worse and arrive one round trip after another.
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';

const ELEMENTS = ['src/entries/elements.ts'];
const HEADLESS = ['src/entries/session.ts'];
const APP_HOST = ['src/apps/host.ts'];
const CONNECTED = ['src/elements/connected.ts', 'src/conversation/connection/agent-sessions.ts'];

/** A module goes to the first chunk whose roots all import it. The others load on need. */
const CHUNKS = {
  base: [ELEMENTS, HEADLESS],
  shell: [ELEMENTS],
  'app-host': [APP_HOST],
  client: [CONNECTED, HEADLESS],
  connected: [CONNECTED],
};

/** Chromium then compiles a whole file off the main thread, not each function at its first call. */
const COMPILE_HINT = '//# allFunctionsCalledOnLoad\n';
const RUN_AT_START = ['base', 'elements', 'client', 'connected'];

function importedBy(files, getModuleInfo) {
  const ids = new Set(files.map((file) => resolve(file)));
  for (const id of ids) for (const next of getModuleInfo(id).importedIds) ids.add(next);
  return ids;
}

/** Runs in the page. It evaluates nothing, because the SDK's modules must run in order, in one task. */
function preload(paths, base) {
  const page = globalThis.document;
  for (const path of page ? paths : []) {
    const link = page.createElement('link');
    link.rel = 'modulepreload';
    link.href = new URL(path, base);
    link.nonce = page.querySelector('script[nonce]')?.nonce ?? '';
    link.onload = link.onerror = () => link.remove();
    page.head.append(link);
  }
}

export function chunksByStage() {
  let chunks;
  function manualChunks(id, { getModuleInfo }) {
    chunks ??= Object.entries(CHUNKS).map(([name, roots]) => ({
      name,
      sets: roots.map((files) => importedBy(files, getModuleInfo)),
    }));
    return chunks.find(({ sets }) => sets.every((ids) => ids.has(id)))?.name;
  }
  return {
    name: 'chunks-by-stage',
    outputOptions: (options) => ({ ...options, manualChunks, onlyExplicitManualChunks: true }),
    /** After the minifier, which drops comments. */
    renderChunk: {
      order: 'post',
      handler: (code, { name }) => (RUN_AT_START.includes(name) ? COMPILE_HINT + code : null),
    },
    /** The gateway sends these as they are. Copies of the other files would weigh on every install. */
    generateBundle(_, bundle) {
      for (const { name, fileName, code } of Object.values(bundle)) {
        if (!RUN_AT_START.includes(name)) continue;
        this.emitFile({ type: 'asset', fileName: `${fileName}.gz`, source: gzipSync(code) });
      }
    },
    /** A browser would learn of the chunks that `connected` imports a round trip later. */
    renderDynamicImport({ targetModuleId, getTargetChunkImports }) {
      if (targetModuleId !== resolve(CONNECTED[0])) return null;
      const paths = getTargetChunkImports().map((chunk) => chunk.resolvedImportPath);
      return { left: `((${preload})([${paths}], import.meta.url), import(`, right: '))' };
    },
  };
}
