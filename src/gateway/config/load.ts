import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { createScanner, getNodeValue, parseTree, printParseErrorCode } from 'jsonc-parser';
import type { Node, ParseError } from 'jsonc-parser';
import { isRecord } from '../../transport/checks.js';
import { MAX_DEPTH } from '../../transport/json.js';
import { messageOf } from '../../transport/problem.js';
import { readPastedFile, WARNINGS } from './pasted-file.js';
import { checkConfig, configError } from './schema.js';
import type { GatewayConfig } from './types.js';
import { expand, workspaceOf } from './variables.js';

/** The files that this process has loaded. They may hold secrets, so no sandbox shows them. */
export const configFiles = new Set<string>();

/**
 * Reads a config file: JSON, with comments, trailing commas and `${NAME}` for environment variables.
 * It may be the MCP config of another client, or acp-to-agui's `bridge.config.json`.
 * Rejects with an error that names the line or the key at fault.
 */
export async function loadConfig(file: string): Promise<GatewayConfig> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw configError(
      `Cannot read the config file ${file}: ${messageOf(error)}.`,
      'Check its path.',
    );
  });
  const value = parse(withBraces(decode(bytes, file)), file);
  if (!isRecord(value)) checkConfig(value, file);
  const { config: own, inputs, warnings } = readPastedFile(value as Record<string, unknown>, file);
  const config = expand(own, {
    file,
    inputs,
    workspace: workspaceOf(file, own.cwd),
  }) as GatewayConfig;
  checkConfig(config, file);
  configFiles.add(resolve(file));
  return warnings.length > 0 ? Object.assign(config, { [WARNINGS]: warnings }) : config;
}

function decode(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw configError(`${file} is not UTF-8 text.`, 'Save it as UTF-8.');
  }
}

/** Servers' guides often show their entry without the braces around it. */
const withBraces = (text: string): string => (/^\s*"[^"]*"\s*:/.test(text) ? `{${text}\n}` : text);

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
