import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { createScanner, getNodeValue, parseTree, printParseErrorCode } from 'jsonc-parser';
import type { Node, ParseError } from 'jsonc-parser';
import { MAX_DEPTH } from '../../transport/json.js';
import { messageOf } from '../../transport/problem.js';
import { checkConfig, configError, isDisabled } from './schema.js';
import type { GatewayConfig } from './types.js';

/** `${NAME}`, `${env:NAME}` or `${NAME:-fallback}`. A second `$` in front keeps it as it is. */
const VARIABLE = /\$(\$?)\{(?:env:)?([^}]*?)(?::-([^}]*))?\}/g;

/** The files that this process has loaded. They may hold secrets, so no sandbox shows them. */
export const configFiles = new Set<string>();

/**
 * Reads a config file: JSON, with comments, trailing commas and `${NAME}` for environment variables.
 * Rejects with an error that names the line or the key at fault.
 */
export async function loadConfig(file: string): Promise<GatewayConfig> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw configError(
      `Cannot read the config file ${file}: ${messageOf(error)}.`,
      'Check its path.',
    );
  });
  const value = expand(parse(decode(bytes, file), file), '', file);
  const config = withoutForeignKeys(value);
  checkConfig(config, file);
  configFiles.add(resolve(file));
  return config as GatewayConfig;
}

function decode(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw configError(`${file} is not UTF-8 text.`, 'Save it as UTF-8.');
  }
}

function parse(text: string, file: string): unknown {
  const at = (offset: number): string => {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    return `${file}, line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
  };
  const tooDeep = offsetPastDepth(text);
  if (tooDeep !== undefined) {
    const message = `${at(tooDeep)}: it is nested deeper than ${MAX_DEPTH} levels.`;
    throw configError(message, 'Check its brackets.');
  }
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0] || !tree) {
    const { error, offset } = errors[0] as ParseError;
    const fault = printParseErrorCode(error).replace(/\B[A-Z]/g, ' $&');
    throw configError(
      `${at(offset)}: ${fault.toLowerCase()}.`,
      'The file must be JSON, in which comments and trailing commas are allowed.',
    );
  }
  const repeated = repeatedKey(tree);
  if (repeated) {
    const message = `${at(repeated.offset)}: the key "${repeated.value}" is there twice.`;
    throw configError(message, 'Merge the two, or remove one.');
  }
  return getNodeValue(tree);
}

/** The parser recurses, and would overflow the stack. */
function offsetPastDepth(text: string): number | undefined {
  const scanner = createScanner(text, true);
  for (let depth = 0; scanner.getPosition() < text.length;) {
    scanner.scan();
    const first = text[scanner.getTokenOffset()];
    if (first === '}' || first === ']') depth = Math.max(0, depth - 1);
    if ((first === '{' || first === '[') && ++depth > MAX_DEPTH) return scanner.getTokenOffset();
  }
  return undefined;
}

/** A pasted second `mcpServers` block would silently replace the first. */
function repeatedKey({ type, children = [] }: Node): Node | undefined {
  const keys = type === 'object' ? children.flatMap((pair) => pair.children?.[0] ?? []) : [];
  const repeated = keys.find((key, i) => keys.findIndex(({ value }) => value === key.value) < i);
  return repeated ?? children.map(repeatedKey).find(Boolean);
}

function expand(value: unknown, key: string, file: string): unknown {
  if (Array.isArray(value)) return value.map((item, i) => expand(item, `${key}[${i}]`, file));
  if (typeof value === 'string') {
    return value.replace(VARIABLE, (match, kept: string, name: string, fallback?: string) => {
      if (kept) return match.slice(1);
      const found = fallback === undefined ? process.env[name] : process.env[name] || fallback;
      if (found !== undefined) return found;
      throw configError(
        `${file}: ${key} uses the environment variable ${name}, which is not set.`,
        `Set it, or write \${${name}:-fallback}.`,
      );
    });
  }
  if (typeof value !== 'object' || value === null || isDisabled(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [
      name,
      expand(item, key ? `${key}.${name}` : name, file),
    ]),
  );
}

/** Editors add `$schema`, and VS Code calls the block `servers`. */
function withoutForeignKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  const entries = Object.entries(value).filter(([key]) => key !== '$schema');
  if ('mcpServers' in value) return Object.fromEntries(entries);
  return Object.fromEntries(entries.map(([key, v]) => [key === 'servers' ? 'mcpServers' : key, v]));
}
