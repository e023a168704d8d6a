// The variables in a config file's strings.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import { isDisabled } from './pasted-server.js';
import { configError } from './schema.js';

/** `${NAME}`, `${env:NAME}` or `${NAME:-fallback}`. A second `$` in front keeps it as it is. */
const VARIABLE = String.raw`\$(?<kept>\$?)\{(?:env:)?(?<name>[^}]*?)(?::-(?<fallback>[^}]*))?\}`;
/** In a server's entry also OpenCode's `{env:NAME}` and `{file:PATH}`, and Gemini's `$NAME`. */
const FOREIGN = String.raw`\{env:(?<braced>\w+)\}|\{file:(?<path>[^}]+)\}|(?<=^|^\w{1,20} )\$(?<bare>[A-Z_][A-Z0-9_]*)$`;
const PATTERNS = {
  own: new RegExp(VARIABLE, 'g'),
  server: new RegExp(`${VARIABLE}|${FOREIGN}`, 'g'),
};

export interface VariableScope {
  readonly file: string;
  /** What editors call `${workspaceFolder}`. */
  readonly workspace: string;
  readonly inputs: readonly Record<string, unknown>[];
}

/** An editor keeps its MCP config one folder below the workspace. */
export function workspaceOf(file: string, cwd: unknown): string {
  if (typeof cwd === 'string' && !cwd.includes('${')) return resolve(cwd);
  const folder = dirname(resolve(file));
  const ofEditor = /^\.(vscode|cursor|zed|roo)$/.test(basename(folder));
  return ofEditor && dirname(folder) !== homedir() ? dirname(folder) : process.cwd();
}

/** The environment variable that stands for a VS Code input. */
const inputVariable = (id: string): string => id.replace(/\W/g, '_').toUpperCase();

function lookUp(name: string, { workspace, inputs }: VariableScope): string | undefined {
  if (name.startsWith('input:')) {
    const id = name.slice('input:'.length);
    const preset = inputs.find((input) => input.id === id)?.default;
    return process.env[inputVariable(id)] ?? (preset == null ? undefined : String(preset));
  }
  const ofEditor = new Map([
    ['workspaceFolder', workspace],
    ['workspaceRoot', workspace],
    ['workspaceFolderBasename', basename(workspace)],
    ['userHome', homedir()],
    ['cwd', process.cwd()],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  return (Object.hasOwn(process.env, name) ? process.env[name] : undefined) ?? ofEditor.get(name);
}

function textOf(path: string, { file }: VariableScope): string | undefined {
  try {
    return readFileSync(resolve(dirname(file), path.replace(/^~/, homedir())), 'utf8').trim();
  } catch {
    // The server's warnings say that it was not found.
    return undefined;
  }
}

/** The entry with environment variables in place of an editor's, and without possible secrets. */
export function rewritten(entry: unknown): string {
  return JSON.stringify(entry, (key, value: unknown) => {
    if (typeof value !== 'string') return value;
    if (value.includes('${')) {
      return value.replace(/\$\{\w+:([^}]*)\}/g, (_, id: string) => `\${${inputVariable(id)}}`);
    }
    return /^(\d+|type|command|url|cwd|envFile)$/.test(key) ? value : '…';
  });
}

/** `entry` is the server's entry that `value` lies in. */
export function expand(value: unknown, scope: VariableScope, key = '', entry?: unknown): unknown {
  if (Array.isArray(value))
    return value.map((item, i) => expand(item, scope, `${key}[${i}]`, entry));
  if (typeof value === 'string') {
    return value.replace(entry ? PATTERNS.server : PATTERNS.own, (match, ...rest) => {
      const { kept, name, fallback, braced, bare, path } = rest.at(-1) as Record<
        string,
        string | undefined
      >;
      if (kept) return match.slice(1);
      if (path) return textOf(path, scope) ?? match;
      if (name === undefined) return process.env[(braced ?? bare)!] ?? match;
      const found = fallback === undefined ? lookUp(name, scope) : lookUp(name, scope) || fallback;
      if (found !== undefined) return found;
      const [, id] = /^\w+:(.*)$/s.exec(name) ?? [];
      if (id === undefined) {
        throw configError(
          `${scope.file}: ${key} uses the environment variable ${name}, which is not set.`,
          `Set it, or write \${${name}:-fallback}.`,
        );
      }
      throw configError(
        `${scope.file}: ${key} uses ${match}, which only an editor can fill in.`,
        `Set the environment variable ${inputVariable(id)}, and write: ${rewritten(entry ?? value)}`,
      );
    });
  }
  if (typeof value !== 'object' || value === null || isDisabled(value)) return value;
  const fields = Object.entries(value).map(([name, item]) => {
    const inside = key === 'mcpServers' ? item : entry;
    const expanded = expand(item, scope, key ? `${key}.${name}` : name, inside);
    return [name, value === entry && name === 'envFile' ? locate(expanded, scope) : expanded];
  });
  return Object.fromEntries(fields);
}

/** Clients differ on where a relative `envFile` starts. */
function locate(path: unknown, { workspace, file }: VariableScope): unknown {
  if (typeof path !== 'string') return path;
  const places = [workspace, '.', dirname(file)].map((folder) => resolve(folder, path));
  return places.find(existsSync) ?? path;
}
